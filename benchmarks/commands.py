"""Every command with its start-up, and its Python and SPARQL counterparts in a running process, beside a peer."""

import subprocess
import time
from collections import Counter
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

import rdfkge
from harness import PROGRAMS, arguments, header, lines, row, scratch, timed, write
from rdfkge.live.named_queries import named_queries
from rdfkge.names import SPARQL_PREFIXES
from rdfkge.stores.embedded import current_generation
from serving import ENTITY, RELATION, seconds, served
from sync import as_ntriples

REPEATED_UNDER, AGAIN_IN_PYTHON_UNDER = 3, 20
"""In seconds. A longer command is timed once; and beside a much longer one, its start-up is nothing."""
SPARQ = "import sparq; sparq.Graph.load('facts.nt').reason('owl')"


def usual_seconds(work):
    first = seconds(work)
    return first if first > REPEATED_UNDER else median([first, seconds(work), seconds(work)])


def compare(title, command, call=None, sparql=None, peer=None):
    cold = usual_seconds(partial(timed, *command))
    if call and cold < AGAIN_IN_PYTHON_UNDER:
        call()  # its imports, and a live query's model, are loaded once in a process
    times = [cold, call and cold < AGAIN_IN_PYTHON_UNDER and usual_seconds(call), sparql and usual_seconds(sparql)]
    rival = ""
    if peer:
        run = partial(subprocess.run, peer[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        rival = f"{usual_seconds(run):.3g} ({peer[0]})"
    row(title, *(f"{value:.3g}" if value else "" for value in times), rival)


def write_facts(folder):
    """The training facts with their classes."""
    types = [
        "\t".join([own[0], "rdf:type", own[1]])
        for own in (line.split("\t") for line in lines(folder / "entity_types.tsv.gz"))
    ]
    facts = as_ntriples([*lines(folder / "train.tsv.gz"), *types], ENTITY, RELATION)
    write(Path("facts.nt"), facts)


def learning(folder):
    splits = [folder / f"{name}.tsv.gz" for name in ("train", "valid", "test")]
    row("`sync`", f"{timed('sync', 'facts.nt').seconds:.3g}", "", "", "")
    long = {
        "`train`": ["train", "facts.nt", "--workdir=trained"],
        "`evaluate`": ["evaluate", *(f"--{path.name.split('.')[0]}={path}" for path in splits)],
        "`tune --trials 1`": ["tune", splits[0], "--trials=1", "-o", "tuned.toml", "--workdir=tuned"],
    }
    for title, command in long.items():
        row(title, f"{timed(*command).seconds:.3g}", "", "", "")
    timed("train", splits[1], "--model=expressive", "--time=2s", "--workdir=drawn")


def on_sources(peers, a_class):
    sparq = peers and ("sparq-rdf, without writing", peers, "-c", SPARQ)
    for name, words, options, peer in [
        ("sync", [], {}, None),
        ("materialize", ["-o", "new.nt"], {"output": "new.nt"}, sparq),
        ("check", [], {}, sparq),
        ("rules", ["-k", 50], {"top": 50}, None),
        ("audit", [], {}, None),
        ("subset", ["--class", a_class, "-o", "part.nt"], {"classes": a_class, "output": "part.nt"}, None),
    ]:
        title = f"`{name}`" + ", unchanged" * (name == "sync")
        compare(title, [name, "facts.nt", *words], partial(getattr(rdfkge, name), "facts.nt", **options), peer=peer)


def on_the_run():
    s, p, o = map(str, next(iter(rdfkge.query("SELECT ?s ?p ?o { GRAPH <urn:rdfkge:graph:predicted> { ?s ?p ?o } }"))))
    top = f"{SPARQL_PREFIXES} SELECT * {{ [] kge:subject {s} ; kge:predicate {p} ; kge:topObject ?x }}"
    why = f"{SPARQL_PREFIXES} SELECT (kge:explain({o}, {p}, {s}) AS ?why) {{}}"
    oxigraph = "Oxigraph", PROGRAMS / "oxigraph", "query", "-l", current_generation(Path(".rdfkge/store"))
    start = time.perf_counter()
    with served(".rdfkge") as (_, client):

        def over_http(query):
            return lambda: client.post("/sparql", data={"query": query}).raise_for_status()

        over_http(top)()
        row("`serve`, to its first live answer", f"{time.perf_counter() - start:.3g}", "", "", "")
        for name, text in named_queries().items():
            if name == "facts":  # the whole graph is more than the server sends
                text, chosen = text.replace("?subject { UNDEF }", f"?subject {{ {s} }}"), {"subject": s}
            else:
                chosen = {}
            words, peer = (
                [f"--set={key}={value}" for key, value in chosen.items()],
                (*oxigraph, "--results-format=tsv", "-q", text),
            )
            compare(
                f"`query {name}`",
                ["query", name, *words],
                lambda n=name, c=chosen: list(rdfkge.query(n, values=c)),
                over_http(text),
                peer,
            )
        compare("`query`, a live top 10", ["query", top], lambda: list(rdfkge.query(top)), over_http(top))
        compare("`predict`", ["predict", s, p], lambda: rdfkge.predict(s, p), over_http(top))
        compare("`explain`", ["explain", s, p, o], lambda: rdfkge.explain(s, p, o), over_http(why))
    sheet = ["review", "export", "sheet.csv", "--top=100"]
    compare("`review export`", sheet, lambda: rdfkge.review().export_sheet("sheet.csv", 100))
    compare("`review import`", ["review", "import", "sheet.csv"], lambda: rdfkge.review().import_sheet("sheet.csv"))
    compare("`review accepted`", ["review", "accepted"], lambda: rdfkge.review().accepted())
    compare("`report`", ["report"], rdfkge.report)
    compare("`export`", ["export"], rdfkge.export)
    compare("`plot`", ["plot", "--workdir=drawn"], lambda: rdfkge.plot(workdir="drawn"))
    compare("`models`", ["models"], rdfkge.models)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("names", nargs="*", default=["litwd1k", "yago3-37k"])
    parser.add_argument("--peers", help="a Python that has sparq-rdf")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the workdirs. What it already holds is not learned again"
    )
    options = parser.parse_args()
    for name in options.names:
        with scratch() as temporary:
            (folder := (options.keep or temporary) / name).mkdir(parents=True, exist_ok=True)
            data = options.data.resolve() / name
            with chdir(folder):
                header(name, "Command", "Python", "SPARQL over HTTP", "Peer's command")
                if not Path("drawn").exists():
                    write_facts(data)
                    learning(data)
                classes = Counter(line.split("\t")[1] for line in lines(data / "entity_types.tsv.gz"))
                a_class = as_ntriples([f"x\tx\t{classes.most_common(10)[-1][0]}"], ENTITY, RELATION)[0].split()[2]
                on_sources(options.peers, a_class)
                on_the_run()
