"""The reader for each suffix. A format's library is imported on first use."""

from pkgutil import resolve_name

from gist.corpus.source import Reader
from gist.errors import GistError
from gist.files import tables

_READERS = {
    "json_records:read_json_lines": (".jsonl", ".ndjson"),
    "json_records:read_json": (".json",),
    "rows:read_spreadsheet": tables.SUFFIXES,
    "bibliographies:read_bibtex": (".bib", ".bibtex"),
    "bibliographies:read_ris": (".ris",),
    "html_page:read_html": (".html", ".htm", ".xhtml"),
    "pdf:read_pdf": (".pdf",),
    "markdown_text:read_markdown": (".md", ".mmd", ".markdown"),
    "xml_files:read_xml": (".xml", ".tei", ".atom"),
}
SUFFIXES = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes}


def get_reader(suffix: str) -> Reader:
    if suffix not in SUFFIXES:
        raise GistError(f"Unsupported suffix “{suffix}”. GIST reads {', '.join(SUFFIXES)}, .zip and .gz.")
    return resolve_name(f"{__package__}.{SUFFIXES[suffix]}")
