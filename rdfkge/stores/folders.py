"""Which files a path stands for."""

import os
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.progress import log
from rdfkge.stores.file_streams import content_suffix
from rdfkge.stores.places import holds_a_store
from rdfkge.stores.rdf_files import rdf_format
from rdfkge.stores.tables import SEPARATORS

_KNOWN = ".nt .nq .ttl .trig .n3 .rdf .owl .xml .jsonld .tsv .csv, also with .gz .bz2 .xz"
_SELDOM_RDF = ("txt", "json")
_EDITORS_FILES = ("catalog-v001.xml",)  # Protégé's
_SKIPPED_NAMED = 5


def data_files(path: Path) -> list[Path]:
    """The file itself, or those of a folder and its subfolders that are RDF or tables by their names."""
    if not path.exists():
        hint = "; an endpoint's URL starts with http:// or https://" if ":" in str(path) else ""
        raise InputError(f"{path} does not exist{hint}")
    if not path.is_dir():
        if not _is_known(path):
            raise InputError(f"cannot tell the format of {path} from its name; known are {_KNOWN}")
        return [path]
    found: list[Path] = []
    skipped: list[str] = []
    for folder, subfolders, names in os.walk(path, onerror=_refuse):
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name) and not _is_ours(Path(folder, name)))
        for file in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
            if _is_known(file) and content_suffix(file) not in _SELDOM_RDF and file.name not in _EDITORS_FILES:
                found.append(file)
            else:
                skipped.append(file.name)
    if not found:
        raise InputError(f"the folder {path} is not an Oxigraph store, and holds no files that end in {_KNOWN}")
    if skipped:
        more = f" and {len(skipped) - _SKIPPED_NAMED:,} more" * (len(skipped) > _SKIPPED_NAMED)
        log.info("%s: reading %d files, but not %s%s.", path, len(found), ", ".join(skipped[:_SKIPPED_NAMED]), more)
    return found


def _is_known(path: Path) -> bool:
    return content_suffix(path) in SEPARATORS or rdf_format(path) is not None


def _is_hidden(name: str) -> bool:
    """Also Excel's lock files, and what macOS puts into archives."""
    return name.startswith((".", "~$", "__MACOSX"))


def _is_ours(folder: Path) -> bool:
    return holds_a_store(folder) or (folder / "job.json").is_file()


def _refuse(error: OSError) -> None:
    raise InputError(f"cannot read {error.filename}: {error.strerror}")
