import time
from collections.abc import Iterator
from typing import Any

from rdfkge.commands.sync import sync
from rdfkge.errors import RdfkgeError
from rdfkge.pipeline import SyncResult
from rdfkge.progress import log
from rdfkge.settings import parse_duration, require
from rdfkge.stores.places import Place


def watch(*sources: Place, interval: str | float, **options: Any) -> Iterator[SyncResult]:
    """Call `sync` again and again, with this pause in between, and yield each result.

    A failure of the first run is raised. A later one is logged and tried again, as a store may be down for a while.
    """
    seconds = parse_duration(interval, "watch")
    require(not options.get("dry_run"), "watch", "used without --dry-run")
    yield sync(*sources, **options)
    options["relearn"] = False
    while True:
        time.sleep(seconds)
        try:
            result = sync(*sources, **options)
        except (RdfkgeError, OSError) as error:
            log.warning("%s. The last results stay, and the next try is in %g s.", error, seconds)
        else:
            yield result
