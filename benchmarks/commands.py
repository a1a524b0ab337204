"""How long each command takes, start-up included, and the same call from Python where that is in use already."""

import statistics
import time

import rdfkge
from harness import ROOT, arguments, header, row, scratch, timed
from rdfkge.live.named_queries import named_queries


def median_seconds(work, repeats=5):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return f"{statistics.median(once() for _ in range(repeats)):.3f}"


if __name__ == "__main__":
    lubm = arguments(__doc__).parse_args().data / "lubm"
    world = [ROOT / "examples" / "world.ttl", ROOT / "examples" / "ontology.ttl"]
    university = [lubm / "university0.nt.gz", lubm / "univ-bench.owl"]
    with scratch() as folder:
        workdir, output = folder / ".rdfkge", folder / "new.nt"
        header("Seconds", "Command", "Python")

        def compare(title, command, call):
            row(title, median_seconds(lambda: timed(*command, folder=folder)), median_seconds(call) if call else "-")

        row("`sync` of the example", f"{timed('sync', *world, folder=folder).seconds:.1f}", "-")
        compare("`sync` again, unchanged", ["sync", *world], lambda: rdfkge.sync(world, workdir=workdir))
        compare("`--help`", ["--help"], None)
        for name in named_queries():
            compare(f"`query {name}`", ["query", name], lambda name=name: list(rdfkge.query(name, workdir=workdir)))
        compare("`predict`", ["predict", "France", "borders"], lambda: rdfkge.predict("France", "borders", 10, workdir))
        triple = "France", "borders", "Japan"
        compare("`explain`", ["explain", *triple], lambda: rdfkge.explain(*triple, workdir))
        compare("`rules` of the example", ["rules", *world], lambda: rdfkge.rules(world, top=50))
        compare("`check` of the example", ["check", *world], lambda: rdfkge.check(world))
        compare(
            "`materialize` of LUBM(1)",
            ["materialize", *university, "-o", output],
            lambda: rdfkge.materialize(university, output=output),
        )
        for title, command in {
            "`sync --selection ilp`": ["sync", *world, "--selection=ilp"],
            "`rules --miner expressive`": ["rules", *world, "--miner=expressive"],
            "`train --model expressive`": ["train", *world, "--model=expressive"],
        }.items():
            row(title, f"{timed(*command, folder=folder).seconds:.1f}", "-")
        compare("`plot`", ["plot"], lambda: rdfkge.plot(output=folder / "picture.svg", workdir=workdir))
