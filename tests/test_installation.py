"""The package as users get it. Its dependencies are borrowed from the environment that runs the tests."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pyoxigraph
import pytest
from rdflib import Graph
from typer.testing import CliRunner

import rdfkge
from rdfkge.cli.app import app
from rdfkge.live.named_queries import named_queries
from rdfkge.stores.places import describe
from rdfkge.workdir.job import Workdir
from support import PAGES, ROOT, blocks, read, triples_in, turtle


def run(*arguments):
    result = subprocess.run(list(map(str, arguments)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def modules_in(folder):
    return {path.relative_to(folder) for path in (folder / "rdfkge").rglob("*.py")}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_sync_and_the_named_queries_work_outside_the_checkout(origin, towns, synced):
    copy = Path("checkout").resolve()
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist"))
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", copy)
        (package,) = Path("dist").glob("*.whl")
    else:
        git = "git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"
        for arguments in (["init"], ["add", "."], ["commit", "--message", "test"]):
            run(*git, *arguments)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", package)
    shutil.rmtree(copy)
    (site_packages,) = Path("env/lib").glob("*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    assert run("env/bin/python", "-c", "import rdfkge; print(rdfkge.__file__)").startswith(str(Path("env").resolve()))
    assert modules_in(site_packages) >= modules_in(ROOT)
    # Learning would compile every kernel again, so this sync has only to reason and publish.
    shutil.copytree(synced.workdir, ".rdfkge")
    if origin == "wheel":
        shutil.rmtree(".rdfkge/store")
    summary = json.loads(run("env/bin/rdfkge", "sync", towns.data, "--ontology", towns.ontology, "--json"))
    assert summary["predicted"] > 80 and summary["changed"] == (origin == "wheel")
    lines = {name: run("env/bin/rdfkge", "query", name, "--format", "tsv").count("\n") for name in named_queries()}
    assert lines["top"] == lines["why"] == 26 and min(lines.values()) >= 1
    assert (site_packages / "rdfkge" / "provenance" / "vocabulary.ttl").is_file()


def test_the_example_and_the_manuals_use_of_it_come_true():
    examples = ROOT / "examples"
    assert 10_000 <= len(read(examples / "world.ttl").triples) <= 30_000
    assert not triples_in(examples / "world.ttl") & triples_in(examples / "withheld.ttl")
    run(sys.executable, "-m", "rdfkge", "sync", examples / "world.ttl", "--ontology", examples / "ontology.ttl")
    right, _, predicted, *_ = run(sys.executable, examples / "check_predictions.py").splitlines()[-1].split()
    assert int(right) > 0.85 * int(predicted) > 350

    for page in ("README.md", "docs/live.md"):
        assert list(rdfkge.query(*blocks(page, "sparql")))

    # With the same triples as the first sync, this one starts from its model.
    Path("examples").symlink_to(examples)
    shutil.copytree(".rdfkge", "world-job")
    Workdir("world-job").record(sources=[describe(pyoxigraph.Store())])
    exec(*blocks("docs/commands.md", "python"), {})
    exec(*blocks("docs/review.md", "python"), {"rdfkge": rdfkge})

    turtle(":Ann :knows :Bob, :Eve . :Bob :knows :Ann, :Eve . :Eve :knows :Ann .")
    Graph().parse(turtle(":knows rdfs:domain :Person .", "schema.ttl")).serialize("schema.owl", "xml")
    lines = [line for page in PAGES if page.parent != examples for line in complete_commands(page)]
    assert len(lines) >= 14
    for words in sorted(lines, key=lambda words: words[0] in ("train", "plot")):
        if words[0] == "train":
            shutil.rmtree(".rdfkge")
            words.append("--time=2s")
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0, (words, result.output, result.exception)


def complete_commands(page):
    """Those without placeholders, that end by themselves, and that need no server or dump."""
    for line in re.findall(r"^(?:    )?rdfkge (.*?)(?: +#.*)?$", page.read_text(encoding="utf-8"), re.MULTILINE):
        if " " in line and line[-1] != "." and not re.search(r"[A-Z]{4}|\.\.\.|[\[|]|http|dump", line):
            yield line.split()


def test_the_example_is_what_its_script_generates():
    shutil.copy(ROOT / "examples" / "generate_world.py", ".")
    run(sys.executable, "generate_world.py")
    for name in ("world.ttl", "withheld.ttl"):
        assert triples_in(name) == triples_in(ROOT / "examples" / name)
