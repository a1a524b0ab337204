"""Two real processes under torchrun, on loopback."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import rdfkge
from support import DATA, PROGRAMS, graph_content, needs_data

TORCHRUN = [PROGRAMS / "torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
ON_LOOPBACK = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
EAGER_TO_SAVE = """
import os, pathlib
from rdfkge.cli.main import main
from rdfkge.embedding import checkpoint
from rdfkge.prediction import learning

checkpoint.CHECKPOINT_SECONDS, learning._WANTED_HIDDEN = 0.05, 200
pathlib.Path(f"pid-{os.environ['RANK']}").write_text(str(os.getpid()))
main()
"""


def in_team(*arguments):
    return subprocess.run(
        [*TORCHRUN, "-m", "rdfkge", *map(str, arguments)], capture_output=True, text=True, env=ON_LOOPBACK
    )


@needs_data
def test_two_processes_hold_half_each_and_learn_as_well_as_one():
    files = {name: DATA / "codex-s" / f"{name}.tsv.gz" for name in ("train", "valid", "test")}
    options = {"predictor": "embedding", "dimension": 32, "device": "cpu"}
    done = in_team("evaluate", *(f"--{name}={value}" for name, value in (files | options).items()), "--json")
    assert "holds 1,017 of 2,034 entities" in done.stderr, done.stderr
    assert abs(json.loads(done.stdout)["mrr"] - rdfkge.evaluate(**files, **options).mrr) < 0.01


def test_a_killed_worker_resumes_from_the_checkpoint_and_nothing_is_half_published(towns):
    Path("start.py").write_text(EAGER_TO_SAVE)
    arguments = ["sync", towns.data, "--ontology", towns.ontology, "--guidance=ontology,kale", "--device=cpu", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": ON_LOOPBACK}
    with subprocess.Popen([*TORCHRUN, "--max-restarts=1", "start.py", *arguments], **pipes) as run:
        while run.poll() is None and not list(Path(".rdfkge").glob("checkpoints/*/rehearsal-1.safetensors")):
            time.sleep(0.01)
        os.kill(int(Path("pid-1").read_text()), signal.SIGKILL)
        assert not Path(".rdfkge/store/current-generation").exists()
        output, messages = run.communicate()
    assert run.returncode == 0 and "Resuming training from a checkpoint" in messages, messages
    predicted = graph_content("predicted")
    assert len(predicted) == json.loads(output)["predicted"] and len(predicted & towns.withheld) > 80


def test_a_mistake_is_reported_once_and_ends_every_process(towns):
    done = in_team("sync", towns.data, "--guidance=reasonkge")
    assert done.returncode and re.findall("^Error: .*", done.stderr, re.MULTILINE) == [
        "Error: --guidance reasonkge needs all entities in one process; run it without torchrun"
    ]
