from pathlib import Path

from rdfkge.files import write_text
from rdfkge.live.mirror import local_store
from rdfkge.reviews.session import Session
from rdfkge.server.overview import overview_html
from rdfkge.settings import DEFAULT_WORKDIR, FilePath, require
from rdfkge.stores.embedded import current_generation
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.saved_run import SavedRun


def report(output: FilePath = "report.html", workdir: FilePath = DEFAULT_WORKDIR) -> Path:
    """Write the overview of the last sync as one HTML file that needs nothing else."""
    home, path = Workdir(workdir), Path(output).expanduser()
    require(path.suffix.lower() in (".html", ".htm"), "output", "a name that ends in .html")
    session = Session(home, *SavedRun.last_in(workdir))
    write_text(path, overview_html(session, current_generation(local_store(home)), standalone=True))
    return path
