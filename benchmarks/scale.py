"""The whole `sync` command on generated graphs of growing size."""

from pathlib import Path

from harness import arguments, header, predictions, row, scratch, share, timed
from synthetic import generate

STAGES = "read", "reason", "mine", "train", "rank", "veto", "publish"

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--relations", type=int, default=12, help="beside the planted ones")
    parser.add_argument("--depth", type=int, default=3, help="of the taxonomy")
    parser.add_argument("--memory", help="passed on to sync")
    parser.add_argument("--keep", type=Path, help="a new folder for the data and the workdirs")
    options = parser.parse_args()
    budget = ["--memory", options.memory] if options.memory else []
    header("Triples", "Seconds", "GB", *map(str.title, STAGES), "Predicted at ≥ 0.8", "Right", "Implied facts found")
    for size in options.sizes:
        with scratch() as temporary:
            (folder := (options.keep or temporary) / str(size)).mkdir(parents=True)
            graph = generate(folder, size, options.seed, options.relations, options.depth)
            run = timed("sync", graph.data, "--ontology", graph.ontology, *budget, "--json", folder=folder)
            sure = {line for line, confidence in predictions(folder) if confidence >= 0.8}
        cost = f"{run.seconds:.0f}", f"{run.gigabytes:.1f}", *(f"{run.json['seconds'][name]:.1f}" for name in STAGES)
        quality = share(line in graph.withheld for line in sure), share(line in sure for line in graph.implied)
        row(f"{run.json['source_triples']:,}", *cost, f"{len(sure):,}", *quality)
