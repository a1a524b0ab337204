from functools import partial
from typing import Any

from rdfkge.live.current import answer_from
from rdfkge.live.evaluation import Functions, functions_over
from rdfkge.settings import DEFAULT_WORKDIR, FilePath
from rdfkge.workdir.job import Workdir


def functions(workdir: FilePath = DEFAULT_WORKDIR) -> Functions:
    """kge:probability, kge:similarity and kge:explain, for `pyoxigraph.Store.query(..., custom_functions=...)`.

    pyoxigraph calls them a row at a time. `rdfkge.query(text, store)` scores in batches, and has the top-k pattern.
    """
    home = Workdir(workdir)
    home.require_run()
    return functions_over(partial(_answer_one, home.path.resolve()))


def _answer_one(workdir: FilePath, call: Any) -> Any:
    return answer_from(workdir, [call])[0]
