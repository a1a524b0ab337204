"""Which kind of target a place is."""

import platform
from collections.abc import Sequence
from pathlib import Path

from rdfkge.errors import InputError
from rdfkge.graph.hashing import digest
from rdfkge.names import GraphNames
from rdfkge.stores import embedded
from rdfkge.stores.file_streams import content_suffix
from rdfkge.stores.places import Place, Places, as_path, describe, is_url, is_writable_store
from rdfkge.stores.rdf_files import rdf_format
from rdfkge.stores.snapshot_targets import EmbeddedTarget, FileTarget, GraphTarget
from rdfkge.stores.staged_target import StagedTarget
from rdfkge.stores.tables import SEPARATORS
from rdfkge.stores.target import Target


def default_target(sources: Sequence[Place], embedded_folder: Path) -> Place:
    return sources[0] if len(sources) == 1 and is_writable_store(sources[0]) else embedded_folder


def refuse_public_service(url: str) -> None:
    from rdfkge.stores.addresses import is_public_service  # httpx is slow to import
    from rdfkge.stores.http import parse_url

    if is_public_service(parse_url(url)):
        raise InputError(f"rdfkge never writes to {url}; choose a store of your own with --into")


def open_target(
    place: Place,
    sources: Sequence[Place],
    embedded_folder: Path,
    names: GraphNames,
    places: Places,
    dry_run: bool,
) -> Target:
    path = as_path(place)
    is_source = [source is place or (bool(path) and describe(source) == describe(place)) for source in sources]
    if path is None:
        if not is_writable_store(place):
            return GraphTarget(place, names)
    elif path.resolve() == embedded_folder.resolve() or embedded.is_embedded(path):
        if any(is_source) or path.resolve() != embedded_folder.resolve():
            raise InputError(f"{path} is another job's embedded store; choose another --into or --workdir")
        return EmbeddedTarget(path, names)
    elif not path.is_dir() and (rdf_format(path) or content_suffix(path) in SEPARATORS):
        if content_suffix(path) not in ("nq", "trig"):
            raise InputError(f"--into {path}: results are named graphs, so a file must end in .nq or .trig")
        return FileTarget(path, names, embedded_folder.with_name("target-lock"))
    elif dry_run and not path.exists():
        return FileTarget(path, names, embedded_folder.with_name("target-lock"))  # opening the folder would create it
    if is_url(describe(place)):
        refuse_public_service(describe(place))
    owner = digest(f"{platform.node()} {embedded_folder.resolve()}")
    return StagedTarget(places.store(place), names, any(is_source[:1]), owner)
