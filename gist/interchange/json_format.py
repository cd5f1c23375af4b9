"""JSON: reading and writing lists of concepts and edges, and reading nested trees."""

import json
from pathlib import Path
from typing import Any

from gist.errors import GistError
from gist.interchange.export_data import ExportData, round_score
from gist.interchange.taxonomy_builder import TaxonomyBuilder
from gist.interchange.vocabulary import parse_uri
from gist.taxonomy.model import Concept, Edge, parse_generated_fields

_SCHEMA_HINT = 'Give {"concepts": [{"id", "label"}], "edges": [{"parent", "child"}]} or {"name", "children"}.'


def read_file(path: Path) -> TaxonomyBuilder:
    try:
        data = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise GistError(f"it is not valid JSON (line {error.lineno}: {error.msg}).") from None
    builder = TaxonomyBuilder(path.stem)
    if isinstance(data, dict) and "concepts" in data:
        _add_graph(builder, data)
    else:
        trees = data.get("tree", data) if isinstance(data, dict) else data
        _add_trees(builder, trees if isinstance(trees, list) else [trees])
    return builder


def write_json(export_data: ExportData) -> bytes:
    document = {
        "root": export_data.taxonomy.root,
        "step": export_data.step,
        "date": export_data.date and export_data.date.isoformat(),
        "concepts": [_serialize_concept(concept, export_data) for concept in export_data.list_concepts()],
        "edges": [_serialize_edge(edge) for edge in export_data.list_edges()],
        "retired": [
            {"id": retired.concept.id, "label": retired.concept.label, "replaced_by": retired.merge_target}
            for retired in export_data.retired
        ],
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def _serialize_concept(concept: Concept, export_data: ExportData) -> dict[str, Any]:
    return {
        "id": concept.id,
        "label": concept.label,
        "synonyms": concept.synonyms,
        "definition": concept.definition,
        "generated_fields": concept.generated_fields,
        "uri": concept.uri,
        "papers": list(export_data.assigned_papers.get(concept.id, ())),
    }


def _serialize_edge(edge: Edge) -> dict[str, Any]:
    return {
        "parent": edge.parent,
        "child": edge.child,
        "origin": edge.origin,
        "status": edge.status,
        "score": round_score(edge),
        "evidence": [{"paper": evidence.paper, "quote": evidence.quote} for evidence in edge.evidence],
    }


def _add_graph(builder: TaxonomyBuilder, data: dict[str, Any]) -> None:
    for number, record in enumerate(_get_list(data, "concepts", "the file"), start=1):
        key = _get_text(record, f"concept {number}", "id")
        if key in builder.concepts:
            raise GistError(f"concept {number} repeats the id {key}.")
        builder.add_concept(_parse_concept(key, record, f"concept {number}"))
    for number, record in enumerate(_get_list(data, "edges", "the file"), start=1):
        location = f"edge {number}"
        parent, child = (_get_text(record, location, side) for side in ("parent", "child"))
        builder.add_edge(parent, child, location)


def _add_trees(builder: TaxonomyBuilder, roots: list[Any]) -> None:
    stack: list[tuple[Concept | None, Any]] = [(None, root) for root in reversed(roots)]
    while stack:
        parent, node = stack.pop()
        location = f"a child of “{parent.label}”" if parent else "the top entry"
        record = {"name": node} if isinstance(node, str) else node
        concept = _parse_concept(f"#{len(builder.concepts) + 1}", record, location)
        builder.add_concept(concept)
        if parent:
            builder.add_edge(parent.id, concept.id)
        children = _get_list(record, "children", f"“{concept.label}”")
        stack.extend((concept, child) for child in reversed(children))


def _parse_concept(key: str, record: Any, location: str) -> Concept:
    return Concept(
        key,
        _get_text(record, location, "label", "name"),
        synonyms=tuple(map(str, _get_list(record, "synonyms", location))),
        definition=str(record.get("definition") or record.get("description") or ""),
        uri=parse_uri(record.get("uri")),
        generated_fields=parse_generated_fields(_get_list(record, "generated_fields", location)),
    )


def _get_text(record: Any, location: str, *keys: str) -> str:
    for value in map(record.get, keys) if isinstance(record, dict) else ():
        if isinstance(value, str | int) and str(value).strip():
            return str(value)
    raise GistError(f"{location} has no {' or '.join(keys)}. {_SCHEMA_HINT}")


def _get_list(record: dict[str, Any], key: str, location: str) -> list[Any]:
    if not isinstance(value := record.get(key) or [], list):
        raise GistError(f'"{key}" of {location} is not a list. {_SCHEMA_HINT}')
    return value
