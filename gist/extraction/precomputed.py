"""Precomputed partial taxonomies, from JSON or JSON Lines: {paper, edges: [{parent, child, quote}]}."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, ValidationError
from pydantic_core import from_json, to_json

from gist.budget import Budget, count_tokens
from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.extraction.extractor import Extraction, ExtractionBatches, charge_papers
from gist.files.decoding import DecodingError, decode_text
from gist.taxonomy.partial import Relation

MAX_BYTES = 100_000_000
_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_WHITESPACE = re.compile(r"[\s\x00-\x1f]+")


class _Edge(BaseModel):
    parent: _Name | None = None
    child: _Name = Field(pattern=r"\w")
    quote: str | None = Field(None, max_length=10_000)


class _Record(BaseModel):
    paper: _Name = Field(min_length=1)
    edges: list[_Edge] = Field(max_length=20_000)


def read_extractions(path: Path) -> tuple[dict[str, list[Relation]], list[str]]:
    """Return the relations by paper id, and a message for each skipped record."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GistError(f"{path.name} exceeds the size limit of {MAX_BYTES // 1_000_000} MB. Split it.")
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise GistError(f"Cannot read the extraction file {path}: {error.strerror}.") from None
    except DecodingError:
        raise GistError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    relations: dict[str, list[Relation]] = {}
    skip_messages = []
    for location, record in _split_records(path.name, text):
        try:
            parsed = _Record.model_validate_json(record)
        except ValidationError as error:
            first_error = error.errors()[0]
            field_path = ".".join(map(str, first_error["loc"]))
            skip_messages.append(
                f"{path.name}, {location}: {field_path + ': ' if field_path else ''}{first_error['msg']}"
            )
            continue
        paper_relations = relations.setdefault(parsed.paper, [])
        for edge in parsed.edges:
            parent, child = _normalize_whitespace(edge.parent or ""), _normalize_whitespace(edge.child)
            paper_relations.append(Relation(parent or None, child, edge.quote or ""))
    return relations, skip_messages


def _split_records(file_name: str, text: str) -> list[tuple[str, str | bytes]]:
    if not text.lstrip().startswith("["):
        return [
            (f"line {number}", line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()
        ]
    try:
        return [(f"item {number}", to_json(item)) for number, item in enumerate(from_json(text), start=1)]
    except ValueError as error:
        raise GistError(f"{file_name} is not valid JSON: {error}.") from None


def _normalize_whitespace(name: str) -> str:
    return _WHITESPACE.sub(" ", name).strip()


def ground_quotes(relations: Sequence[Relation], paper: Paper) -> tuple[Relation, ...]:
    """Return `relations` with each quote as the section of `paper` writes it, or empty if it is absent."""
    section = paper.related_work or ""
    grounded = (replace(relation, quote=_find_quote(relation.quote, section)) for relation in relations)
    return tuple(dict.fromkeys(grounded))


def _find_quote(quote: str, section: str) -> str:
    if quote.strip() in section:
        return quote.strip()
    match = re.search(r"\s+".join(map(re.escape, quote.split())), section)
    return match[0] if match else ""


class PrecomputedExtractor:
    """Returns precomputed extractions, and charges the token count of their sections."""

    name = "ready"

    def __init__(self, extractions: Mapping[str, Extraction]) -> None:
        self.extractions = extractions

    def estimate_tokens(self, topic: str, paper: Paper) -> int:
        return max(1, count_tokens(paper.related_work or ""))

    def extract(self, topic: str, papers: Sequence[Paper], budget: Budget) -> ExtractionBatches:
        # Ground the quotes again: the section may have changed since the file was added.
        yield [
            Extraction(paper.id, ground_quotes(self.extractions[paper.id].relations, paper))
            for paper in charge_papers(self, topic, papers, budget)
        ]
