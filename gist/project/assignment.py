"""Assign the papers of any bibliography to the concepts of any taxonomy. No store is involved."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from gist.assignment.assign import assign_papers, require_supported_size
from gist.assignment.collection import PaperCollection
from gist.assignment.corrections import (
    NO_CONCEPT,
    PATH_SEPARATOR,
    ConceptResolver,
    Corrections,
    read_corrections,
    resolve_examples,
)
from gist.assignment.reasons import describe_assignments
from gist.assignment.values import MAX_PAPERS, Assignment
from gist.corpus.files import OpenFile, read_paths
from gist.corpus.importing import collect_papers
from gist.corpus.paper import Paper
from gist.corpus.values import ImportReport
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.factory import get_default_encoder, get_reference_encoder
from gist.errors import GistError
from gist.files import tables
from gist.interchange.reading import read_taxonomy
from gist.progress import Progress, ignore_progress
from gist.taxonomy.model import Taxonomy

FORMATS = ("csv", "xlsx", "json")
_MAX_ISSUES_IN_ERROR = 3

ExampleSource = Mapping[str, Collection[str]] | str | os.PathLike | tuple[str, bytes]
"""Concept ids, labels or paths by paper id; or an edited sheet, as a path or as (file name, content)."""


@dataclass(frozen=True)
class AssignmentResult:
    taxonomy: Taxonomy
    papers: Sequence[Paper] = field(repr=False)  # in input order
    assignments: Mapping[str, tuple[Assignment, ...]] = field(repr=False)  # by paper id, best first
    corrections: Corrections
    report: ImportReport
    _encoder: CachingEncoder = field(repr=False)

    def reassign(self, examples: ExampleSource, progress: Progress = ignore_progress) -> AssignmentResult:
        """Return the result with `examples` instead of `corrections`. No paper is encoded twice."""
        corrections = self.resolve_corrections(examples)
        summaries = [paper.summary for paper in self.papers]
        paper_vectors = self._encoder.encode(summaries, on_progress=partial(progress, "Encoding papers"))
        progress("Scoring concepts", 0, 0)
        collection = PaperCollection(self.papers, paper_vectors)
        result = assign_papers(self.taxonomy, collection, self._encoder, corrections)
        assignments = {id: describe_assignments(result, collection, id) for id in collection.ids}
        return replace(self, assignments=assignments, corrections=corrections)

    def resolve_corrections(self, examples: ExampleSource) -> Corrections:
        """Return `examples` as concept ids by paper id, or raise `GistError` for an invalid entry."""
        if isinstance(examples, Mapping):
            return resolve_examples(examples, self.taxonomy, self.papers)
        file_name, data = examples if isinstance(examples, tuple) else _read_sheet(Path(examples))
        return read_corrections(file_name, data, self.taxonomy, self.papers)

    def group_by_concept(self) -> dict[str, list[tuple[Paper, Assignment]]]:
        """Return the papers of each concept that has any, best first. Concepts are sorted by path."""
        pairs = [(paper, assignment) for paper in self.papers for assignment in self.assignments[paper.id]]
        groups: dict[str, list[tuple[Paper, Assignment]]] = {}
        for paper, assignment in sorted(pairs, key=lambda pair: (pair[1].path, -pair[1].score)):
            groups.setdefault(assignment.concept, []).append((paper, assignment))
        return groups

    def list_unassigned(self) -> list[Paper]:
        return [paper for paper in self.papers if not self.assignments[paper.id]]

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "paper": paper.id,
                "title": paper.title,
                "concepts": [assignment.as_json() for assignment in self.assignments[paper.id]],
            }
            for paper in self.papers
        ]

    def export(self, format: str) -> bytes:
        """Serialise the result as one of `FORMATS`. A sheet includes `corrections`."""
        match resolve_assignment_format(format):
            case "json":
                return json.dumps(self.to_json(), indent=1).encode() + b"\n"
            case "xlsx":
                return tables.write_xlsx({"Assignments": self._iter_sheet_rows()})
        return tables.write_csv(self._iter_sheet_rows())

    def _iter_sheet_rows(self) -> Iterator[tuple[Any, ...]]:
        resolver = ConceptResolver(self.taxonomy)
        yield "paper", "title", "concept", "correction", "score", "path", "reason"
        for paper in self.papers:
            is_corrected = paper.id in self.corrections
            if not self.assignments[paper.id]:
                yield paper.id, paper.title, "", NO_CONCEPT if is_corrected else "", "", "", ""
            for item in self.assignments[paper.id]:
                correction = resolver.format_unique_name(item.concept) if is_corrected else ""
                path = PATH_SEPARATOR.join(item.path)
                yield paper.id, paper.title, item.path[-1], correction, item.score, path, item.reason


def assign_files(
    paths: str | os.PathLike | Iterable[str | os.PathLike | OpenFile],
    taxonomy: Taxonomy | Path | str,
    examples: ExampleSource | None = None,
    progress: Progress = ignore_progress,
) -> AssignmentResult:
    """Assign the papers in files, directories, archives or (name, stream) pairs. No file is created."""
    if not isinstance(taxonomy, Taxonomy):
        taxonomy = read_taxonomy(Path(taxonomy).expanduser())
    if not taxonomy.edges:
        raise GistError("The taxonomy has no concept below its root.")
    require_supported_size(taxonomy, 0)
    items = [paths] if isinstance(paths, str | os.PathLike) else paths
    inputs = [item if isinstance(item, tuple) else Path(item).expanduser() for item in items]
    if missing_paths := [path for path in inputs if isinstance(path, Path) and not path.exists()]:
        raise GistError(f"There is no file or directory at {missing_paths[0]}.")
    papers, report = collect_papers(read_paths(inputs, progress), MAX_PAPERS)
    require_supported_size(taxonomy, len(papers))
    if not papers:
        raise GistError(
            " ".join(["No paper could be read.", *map(str, report.skipped[:_MAX_ISSUES_IN_ERROR])])
        )
    encoder = CachingEncoder(get_reference_encoder(get_default_encoder()))
    unassigned = AssignmentResult(taxonomy, papers, {}, {}, report, encoder)
    return unassigned.reassign({} if examples is None else examples, progress)


def resolve_assignment_format(name_or_suffix: str) -> str:
    if (format := name_or_suffix.lower().removeprefix(".")) not in FORMATS:
        raise GistError(f"Unsupported output format “{name_or_suffix}”; expected .csv, .xlsx or .json.")
    return format


def _read_sheet(path: Path) -> tuple[str, bytes]:
    try:
        with path.expanduser().open("rb") as file:
            return path.name, file.read(tables.MAX_BYTES + 1)
    except OSError as error:
        raise GistError(f"Cannot read {path}: {error.strerror}.") from None
