"""Is confidence a probability? On UMLS, which is complete, and on graphs in which there is nothing to find."""

import random
from collections import Counter

import numpy as np

import rdfkge
from harness import arguments, header, lines, remove, row, scratch, share, write


def confidences(facts, at_least=0.1):
    with scratch() as folder:
        result = rdfkge.sync(write(folder / "facts.tsv", facts), min_confidence=at_least, dry_run=True)
    return {"\t".join(item.labels): item.confidence for item in result.predictions}


def calibration_error(found, true):
    confidence = np.array(list(found.values()))
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - [fact in true for fact in found])
    return np.abs(gaps).sum() / len(found)


def umls(facts, seeds):
    header(
        "UMLS, removed",
        "Seed",
        "Calibration error",
        "Right at ≥ 0.8",
        "Recovered at ≥ 0.8",
        "Twin: shift",
        "Twin: moves at ≥ 0.5",
        "Twin: moves at ≥ 0.1",
    )
    relation = Counter(fact.split("\t")[1] for fact in facts).most_common(1)[0][0]
    twin = [fact.replace(f"\t{relation}\t", "\ttwin\t") for fact in facts if f"\t{relation}\t" in fact]
    for removed_share in (0.1, 0.3):
        for seed in seeds:
            kept, removed = remove(facts, removed_share, seed)
            found, with_twin = confidences(kept), confidences(kept + twin, 0)
            sure = [fact for fact, confidence in found.items() if confidence >= 0.8]
            others = [fact for fact in found if f"\t{relation}\t" not in fact]
            before = np.array([found[fact] for fact in others])
            moves = np.array([with_twin.get(fact, 0) for fact in others]) - before
            row(
                f"{removed_share:.0%}",
                seed,
                f"{calibration_error(found, removed):.3f}",
                share(fact in removed for fact in sure),
                f"{len(removed.intersection(sure)) / len(removed):.1%}",
                f"{moves.mean():+.3f}",
                f"{np.abs(moves[before >= 0.5]).mean():.3f}",
                f"{np.abs(moves).mean():.3f}",
            )


def random_graphs(seed):
    header("Random graph", "Triples", "Predictions at ≥ 0.5")
    lots = random.Random(seed)
    noise = sorted({f"e{lots.randrange(1000)}\tr{lots.randrange(8)}\te{lots.randrange(1000)}" for _ in range(16_000)})
    for holds in (0, 0.3, 0.45):
        heads = [fact.replace("\tr0\t", "\tr1\t") for fact in noise if "\tr0\t" in fact and lots.random() < holds]
        row(f"r0 ⇒ r1 holds {holds:.0%} of the time", f"{len(noise + heads):,}", len(confidences(noise + heads, 0.5)))


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    umls(lines(*sorted((options.data / "umls").glob("*.tsv.gz"))), range(options.seed, options.seed + 5))
    random_graphs(options.seed)
