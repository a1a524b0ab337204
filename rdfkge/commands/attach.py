from typing import Any

import rdflib.plugins.sparql

from rdfkge.live import rdflib_plugin
from rdfkge.settings import FilePath
from rdfkge.workdir.job import Workdir


def attach(graph: Any, workdir: FilePath) -> None:
    """Have the `kge:` functions in an rdflib graph's queries use this workdir, not $RDFKGE_WORKDIR or `.rdfkge`."""
    rdflib.plugins.sparql.CUSTOM_EVALS["rdfkge"] = rdflib_plugin.evaluate
    rdflib_plugin.WORKDIRS[graph.store] = Workdir(workdir).path.resolve()
