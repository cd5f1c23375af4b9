"""The registry of export formats."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gist.errors import GistError

if TYPE_CHECKING:
    from gist.interchange.export_data import ExportData


@dataclass(frozen=True)
class Format:
    title: str
    purpose: str
    suffix: str
    media_type: str
    writer: str  # "module:function", imported lazily because most writers load a slow library
    includes_papers: bool = True

    def write_export(self, export_data: ExportData) -> bytes:
        return resolve_name(f"{__package__}.{self.writer}")(export_data)


FORMATS = {
    "html": Format(
        "Web page", "One searchable file with quotes and papers, to send to anyone.",
        ".html", "text/html", "web_page:write_html",
    ),
    "skos": Format(
        "SKOS (Turtle)", "For vocabulary tools: stable URIs, synonyms, provenance and retired concepts.",
        ".ttl", "text/turtle", "skos_writer:write_turtle", includes_papers=False,
    ),
    "skos-xml": Format(
        "SKOS (RDF/XML)", "The same SKOS, for tools that want XML.",
        ".rdf", "application/rdf+xml", "skos_writer:write_xml", includes_papers=False,
    ),
    "csv": Format(
        "CSV", "One edge a row, for spreadsheets.",
        ".csv", "text/csv", "edge_table:write_csv", includes_papers=False,
    ),
    "json": Format(
        "JSON", "Concepts, edges and evidence, for scripts.",
        ".json", "application/json", "json_format:write_json",
    ),
    "graphml": Format(
        "GraphML", "For Gephi, Cytoscape, yEd and networkx.",
        ".graphml", "application/graphml+xml", "graphml:write_graphml",
    ),
    "markdown": Format(
        "Markdown", "An outline with each concept's papers, for a README or a reading list.",
        ".md", "text/markdown", "outline:write_markdown",
    ),
}  # fmt: skip
_ALIASES = {"turtle": "skos", "rdfxml": "skos-xml", "xml": "skos-xml", "htm": "html"}
_ALIASES |= {entry.suffix[1:]: name for name, entry in FORMATS.items()}


def get_format(name: str) -> Format:
    """Return the format whose name, alias or file suffix is `name`."""
    key = name.lower().lstrip(".")
    if (key := _ALIASES.get(key, key)) not in FORMATS:
        raise GistError(f"There is no export format “{name}”. Choose one of {', '.join(FORMATS)} or changes.")
    return FORMATS[key]
