"""Reading a taxonomy file, with the reader selected by its suffix."""

from importlib import import_module
from pathlib import Path

from gist.errors import GistError
from gist.files.tables import TableError
from gist.interchange.taxonomy_builder import TaxonomyBuilder
from gist.taxonomy.model import Taxonomy

MAX_BYTES = 50_000_000
# Imported lazily: rdflib and networkx are slow to load, and most files need neither.
_READERS = {
    **dict.fromkeys((".ttl", ".nt", ".rdf", ".xml", ".skos"), "skos_reader"),
    ".obo": "obo",
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".txt"), "edge_table"),
    **dict.fromkeys((".md", ".markdown"), "outline"),
    ".json": "json_format",
}
SUFFIXES = tuple(_READERS)


def read_taxonomy(path: Path | str) -> Taxonomy:
    """Read the taxonomy at `path`. Its root has the id ROOT, and its edges are imported and accepted.

    A file with several top concepts gets a synthetic root as their parent: see `has_synthetic_root`.
    """
    return read_taxonomy_as(Path(path), Path(path).suffix.lower())


def read_taxonomy_as(path: Path, suffix: str) -> Taxonomy:
    """Read `path` in the format that `suffix` names."""
    try:
        if suffix not in _READERS:
            raise GistError(f"the file name must end in one of {', '.join(SUFFIXES)}.")
        if path.stat().st_size > MAX_BYTES:
            raise GistError(f"the file is larger than {MAX_BYTES // 1_000_000} MB.")
        builder: TaxonomyBuilder = import_module(f"gist.interchange.{_READERS[suffix]}").read_file(path)
        return builder.build_taxonomy()
    except TableError as error:
        cause = error.reason
    except GistError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.strerror}."
    except UnicodeError:
        cause = "it is not UTF-8 text. Save it as UTF-8."
    except RecursionError:
        cause = "the content is nested too deeply."
    raise GistError(f"Cannot read the taxonomy {path.name}: {cause}")
