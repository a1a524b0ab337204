from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rdfkge.errors import InputError
from rdfkge.files import replacing
from rdfkge.graph.terms import IRI
from rdfkge.settings import DEFAULT_WORKDIR, FilePath
from rdfkge.workdir.job import Workdir
from rdfkge.workdir.saved_run import SavedRun

_SEPARATORS = {".tsv": "\t", ".txt": " ", ".vec": " "}


@dataclass(frozen=True)
class ExportResult:
    output: str
    model: str
    vectors: int
    columns: int


def export(
    output: FilePath = "embeddings.tsv", relations: bool = False, workdir: FilePath = DEFAULT_WORKDIR
) -> ExportResult:
    """Write the entities' vectors, or the relations', with their IRIs: as .tsv, word2vec's .txt or .vec, or .npz."""
    path = Path(output).expanduser()
    if (suffix := path.suffix.lower()) not in (".npz", *_SEPARATORS):
        raise InputError(f"cannot tell a format from the name {path}; end it in .tsv, .txt, .vec or .npz")
    saved, _ = SavedRun.last_in(workdir)
    if str(path.resolve()) in Workdir(workdir).job()["sources"]:
        raise InputError(f"{path} is one of the sources, and would be replaced")
    if "entity_table" not in saved.arrays:
        raise InputError("the last run trained no embedding; sync without --predictor rules")
    terms, table = saved.vocabulary.entities, saved.arrays["entity_table"]
    named = (saved.terms.kinds()[terms] == IRI) & saved.arrays["has_vector"]
    if relations:
        terms, table = saved.vocabulary.relations, saved.arrays["role_table"]
        named = np.ones(len(terms), bool)
    iris, vectors = [saved.terms.texts[term][1:-1] for term in terms[named].tolist()], table[: len(terms)][named]
    with replacing(path) as draft, draft.open("wb") as file:
        if suffix == ".npz":
            np.savez(file, iris=np.array(iris), vectors=vectors)
        else:
            row = _SEPARATORS[suffix].join(["%s", *["%.7g"] * vectors.shape[1]]) + "\n"
            file.write(b"" if suffix == ".tsv" else b"%d %d\n" % vectors.shape)
            file.writelines((row % (iri, *vector.tolist())).encode() for iri, vector in zip(iris, vectors, strict=True))
    return ExportResult(str(path), saved.fields["name"], len(iris), vectors.shape[1])
