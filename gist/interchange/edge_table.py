"""Parent-child tables with one edge per row, with or without a header."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gist.errors import GistError
from gist.files import tables
from gist.files.tables import Line, Row
from gist.interchange.export_data import ExportData, round_score
from gist.interchange.taxonomy_builder import TaxonomyBuilder
from gist.interchange.vocabulary import parse_uri
from gist.taxonomy.model import Concept, Edge, Taxonomy, parse_generated_fields
from gist.text.cleaning import normalize_name, to_single_line

_FIELDS = {
    "parent": (
        *("parent", "parent label", "parent name", "parent concept", "parent term", "parent category"),
        *("broader", "broader term", "hypernym", "superclass", "category", "source", "from"),
    ),
    "child": (
        *("child", "child label", "child name", "child concept", "child term", "narrower", "narrower term"),
        *("hyponym", "subclass", "subcategory", "label", "pref label", "concept", "term", "name"),
        *("target", "to"),
    ),
    "parent_id": ("parent id",),
    "child_id": ("child id", "concept id", "term id", "id"),
    "synonyms": ("synonyms", "alt labels", "alt label"),
    "definition": ("definition", "description"),
    "uri": ("uri",),
    "generated_fields": ("generated fields",),
}
_HEADER = (
    *("parent", "child", "parent_id", "child_id", "origin", "status", "score", "support"),
    *("papers", "quotes", "synonyms", "definition", "uri", "generated_fields"),
)
_LIST_SEPARATOR = " | "


def read_file(path: Path) -> TaxonomyBuilder:
    data = path.read_bytes()
    lines = tables.read_lines(path.name, data)
    if required := _detect_edge_columns(lines):
        return _load_rows(path.stem, tables.read_table(path.name, data, _FIELDS, required).rows)
    return _load_rows(path.stem, list(_iter_headerless_rows(lines)))


def write_csv(export_data: ExportData) -> bytes:
    rows = [_format_row(export_data.taxonomy, edge) for edge in export_data.list_edges()]
    return tables.write_csv([_HEADER, *rows])


def _format_row(taxonomy: Taxonomy, edge: Edge) -> list[object]:
    child = taxonomy.concepts[edge.child]
    papers = _LIST_SEPARATOR.join(evidence.paper for evidence in edge.evidence)
    quotes = _LIST_SEPARATOR.join(to_single_line(evidence.quote) for evidence in edge.evidence)
    return [
        *(taxonomy.label(edge.parent), child.label, *edge.link, edge.origin, edge.status, round_score(edge)),
        *(edge.support, papers, quotes, _LIST_SEPARATOR.join(child.synonyms), child.definition, child.uri),
        _LIST_SEPARATOR.join(child.generated_fields),
    ]


def _detect_edge_columns(lines: list[Line]) -> list[str]:
    """Return the header's parent and child fields, or an empty list if the table has no header."""
    rows = [line.cells for line in lines]
    for position, header in enumerate(rows[:30]):
        columns = tables.match_headings(header, _FIELDS)
        parent, child = (
            next((f for f in (side, f"{side}_id") if f in columns), "") for side in ("parent", "child")
        )
        if parent and child:
            # "source, name" is an edge, not a header, if a preceding two-cell row shares a value.
            preceding_cells = {
                cell for cells in rows[:position] if sum(map(bool, cells)) == 2 for cell in cells
            }
            following_cells = {cell for cells in rows[position:] for cell in cells}
            return [] if (preceding_cells & following_cells) - {""} else [parent, child]
    return []


def _iter_headerless_rows(lines: list[Line]) -> Iterator[Row]:
    first_column = min(
        (next(index for index, cell in enumerate(line.cells) if cell) for line in lines), default=0
    )
    has_edge = False
    for line in lines:
        parent, child, *rest = [*line.cells[first_column:], ""]
        if any(rest):
            raise GistError(
                f"row {line.number} has more than two cells, and the table has no header. "
                "Add a first row that names the columns “parent” and “child”."
            )
        if has_edge := has_edge or bool(child):  # single cells before the first edge are a title
            yield Row(line.number, {"parent": parent, "child": child}, line.cells)
    if not has_edge:
        raise GistError("no row has two cells. Put a parent and its child in each row.")


def _load_rows(title: str, rows: list[Row]) -> TaxonomyBuilder:
    builder = TaxonomyBuilder(title)
    keys_by_label: dict[str, dict[str, None]] = {}
    children = [_add_child(builder, row) for row in rows]
    for key in children:
        keys_by_label.setdefault(builder.concepts[key].label, {})[key] = None
    parents = [to_single_line(row.values.get("parent", "")) for row in rows]
    # A parent "birds." resolves to the concept "Birds", or else to its most frequent surface form.
    labels = [*keys_by_label, *(label for label, _ in Counter(parents).most_common())]
    label_by_normalized = {normalize_name(label): label for label in reversed(labels)}
    for row, surface_form, child in zip(rows, parents, children, strict=True):
        parent_id = row.values.get("parent_id")
        is_exact = surface_form in keys_by_label or surface_form in builder.concepts or parent_id
        label = surface_form if is_exact else label_by_normalized[normalize_name(surface_form)]
        explicit_id = parent_id or (label if label in builder.concepts else "")
        keys = [explicit_id] if explicit_id else list(keys_by_label.get(label, [label]))
        if len(keys) > 1:
            raise GistError(
                f"in row {row.number}, “{label}” could be {len(keys)} concepts. Give the parent's id."
            )
        if parent := keys[0]:
            if parent not in builder.concepts and (label or "child" not in row.values):
                builder.add_concept(Concept(parent, label or parent))
            builder.add_edge(parent, child, f"row {row.number}")
    return builder


def _add_child(builder: TaxonomyBuilder, row: Row) -> str:
    values = row.values
    label = to_single_line(values.get("child", values.get("child_id", "")))
    if not label:
        raise GistError(f"row {row.number} has no child. Fill it in, or delete the row.")
    key = values.get("child_id") or label
    existing = builder.concepts.get(key, Concept(key, label))
    if existing.label != label:
        raise GistError(
            f"row {row.number} gives the id {key} to “{label}”, but it belongs to “{existing.label}”."
        )
    synonym_list = values.get("synonyms", "")
    synonyms = (*existing.synonyms, *synonym_list.split("|" if "|" in synonym_list else ";"))
    definition = existing.definition or values.get("definition", "")
    uri = existing.uri or parse_uri(values.get("uri"))
    generated_fields = existing.generated_fields or parse_generated_fields(
        values.get("generated_fields", "").split("|")
    )
    builder.add_concept(Concept(key, label, synonyms, definition, uri, generated_fields=generated_fields))
    return key
