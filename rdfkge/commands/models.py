from rdfkge.embedding.models import MODELS


def models() -> list[str]:
    """The names that `model` takes."""
    return list(MODELS)
