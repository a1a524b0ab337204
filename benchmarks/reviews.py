"""What 100 answers do for calibration, where the relations differ widely in completeness."""

import random

import rdfkge
from calibration import calibration_error
from harness import arguments, header, lines, row, scratch, write
from rdfkge.graph.syntax import local_name

ANSWERS, AT_ONCE, LOWEST = 100, 5, 0.1
REMOVED_SHARES = (0.05, 0.25, 0.5, 0.75)


def thinned(facts, seed):
    lots = random.Random(seed)
    shares = {relation: lots.choice(REMOVED_SHARES) for relation in sorted({fact.split("\t")[1] for fact in facts})}
    return [fact for fact in facts if lots.random() >= shares[fact.split("\t")[1]]]


def names(triple):
    return "\t".join(map(local_name, triple))


def by_names(confidences):
    return {names(triple): value for triple, value in confidences.items()}


def simulate(workdir, true):
    reviewing, asked = rdfkge.review(workdir), set()
    before = reviewing.confidences()
    while len(asked) < ANSWERS:
        triples = [question.prediction.triple for question in reviewing.questions(AT_ONCE)]
        reviewing.decide({triple: names(triple) in true for triple in triples}, "simulation")
        asked.update(triples)
    return ({t: value for t, value in own.items() if t not in asked} for own in (before, reviewing.confidences()))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    facts = lines(*(options.data / "umls" / f"{name}.tsv.gz" for name in ("train", "valid", "test")))
    header(
        "Seed",
        "Predictions",
        "Error before",
        "After 100 answers",
        "The same, after the next sync",
        "Newly published",
        "Their error",
    )
    for seed in range(options.seed, options.seed + options.runs):
        with scratch() as folder:
            job = {"workdir": folder / "job", "min_confidence": LOWEST}
            rdfkge.sync(source := write(folder / "facts.tsv", thinned(facts, seed)), **job)
            before, after = simulate(job["workdir"], set(facts))
            synced = {item.triple: item.confidence for item in rdfkge.sync(source, **job).predictions}
        same, new = ({t: value for t, value in synced.items() if (t in before) == wanted} for wanted in (True, False))
        errors = [f"{calibration_error(by_names(own), set(facts)):.3f}" for own in (before, after, same, new)]
        row(seed, f"{len(before):,}", *errors[:3], f"{len(new):,}", errors[3])
