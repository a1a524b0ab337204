"""A sync after 1% of the facts has changed, beside the first run and a fresh run on the same facts."""

import random

from harness import arguments, header, lines, predictions, remove, row, scratch, timed, write
from rdfkge.graph.syntax import local_name

TOP, CHANGED = 1000, 0.01


def versions(folder, seed, steps):
    """The facts at each step, half of whose changes are additions; the deleted ones; and the withheld ones."""
    kept, withheld = remove(lines(*(folder / f"{name}.tsv.gz" for name in ("train", "valid", "test"))), 0.1, seed)
    random.Random(seed).shuffle(kept)
    half = round(CHANGED * len(kept) / 2)
    size = len(kept) - steps * half
    return [kept[step * half :][:size] for step in range(steps + 1)], set(kept[: steps * half]), withheld


def report(title, folder, facts, deleted, withheld):
    run = timed("sync", write(folder / "facts.tsv", facts), "--json", folder=folder)
    found = ["\t".join(map(local_name, line.split()[:3])) for line, _ in predictions(folder)]
    # An updated model has seen the deleted facts, so they count neither as right nor as wrong.
    top = [fact for fact in found if fact not in deleted][:TOP]
    precision, right = sum(fact in withheld for fact in top) / len(top), sum(fact in withheld for fact in found)
    again = sum(fact in deleted for fact in found)
    row(title, run.json["incremental"], f"{run.seconds:.1f}", f"{precision:.3f}", len(found), right, again)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--steps", type=int, default=1, help="how many times 1% changes")
    parser.add_argument("name", nargs="?", default="codex-m")
    options = parser.parse_args()
    (first, *later), deleted, withheld = versions(options.data / options.name, options.seed, options.steps)
    header("Run", "Updated", "Seconds", f"Precision of the top {TOP:,}", "Predicted", "Withheld", "Deleted")
    with scratch() as job, scratch() as other:
        report("First", job, first, deleted, withheld)
        for step, facts in enumerate(later, 1):
            report(f"After {step}%", job, facts, deleted, withheld)
        report("Fresh", other, later[-1], deleted, withheld)
