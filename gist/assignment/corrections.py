"""Resolve a user's corrections, from a mapping or an edited sheet, to paper ids and concept ids."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from gist.assignment.values import PaperText
from gist.errors import GistError
from gist.files.tables import read_table
from gist.taxonomy.model import Taxonomy
from gist.text.cleaning import normalize_name
from gist.text.keys import make_name_key

NO_CONCEPT = "none"
PATH_SEPARATOR = " > "
_NO_CONCEPT_WORDS = {NO_CONCEPT, "unfiled", "unassigned", "no concept"}
_SEPARATOR_PATTERN = re.compile(r"\s*(?:->|[>›→])\s*")
_MAX_LISTED_MATCHES = 5
_FIELDS = {
    "paper": ("paper", "paper id", "id", "key"),
    "title": ("title", "paper title"),
    "correction": ("correction", "corrections"),
}

Corrections = dict[str, tuple[str, ...]]
"""Concept ids by paper id. An empty tuple means that no concept fits."""


class ConceptResolver:
    """Looks up the concepts below the root by id, label, synonym, or the last labels of a path."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._by_exact_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_name_key: defaultdict[str, list[str]] = defaultdict(list)
        for concept in taxonomy.concepts.values():
            if concept.id != taxonomy.root:
                for name in (concept.label, self.format_path(concept.id)):
                    self._by_exact_name[normalize_name(name)].append(concept.id)
                for key in set(map(make_name_key, concept.names)):
                    self._by_name_key[key].append(concept.id)

    def format_path(self, concept: str) -> str:
        return PATH_SEPARATOR.join(map(self._taxonomy.label, self._taxonomy.get_root_path(concept)))

    def format_unique_name(self, concept: str) -> str:
        """Return the path of `concept`, or its id if another concept has the same path."""
        path = self.format_path(concept)
        return path if self._find_matches(path) == [concept] else concept

    def resolve_name(self, name: str) -> str | None:
        """Return the id of the concept that `name` identifies, or None if `name` is a word for "none"."""
        matches = self._find_matches(name)
        if normalize_name(name) in _NO_CONCEPT_WORDS:
            if not matches:
                return None
            raise GistError(
                f"“{name}” is ambiguous: it is also the concept {self.format_path(matches[0])}. "
                f"Write that path, or another of: {', '.join(sorted(_NO_CONCEPT_WORDS))}."
            )
        if not matches:
            raise GistError(
                f"The taxonomy has no concept “{name}” below its root. "
                f"Write one concept's label, id or path, or “{NO_CONCEPT}”."
            )
        if len(matches) > 1:
            names = "; ".join(map(self.format_unique_name, matches[:_MAX_LISTED_MATCHES]))
            raise GistError(
                f"“{name}” matches {len(matches)} concepts. Write a path or an id, such as: {names}."
            )
        return matches[0]

    def _find_matches(self, name: str) -> list[str]:
        if name in self._taxonomy.concepts and name != self._taxonomy.root:
            return [name]
        if matches := self._by_exact_name.get(normalize_name(name)):
            return matches
        *ancestor_keys, key = map(make_name_key, _SEPARATOR_PATTERN.split(name))
        return [id for id in self._by_name_key.get(key, ()) if self._has_ancestor_chain(id, ancestor_keys)]

    def _has_ancestor_chain(self, concept: str, ancestor_keys: Sequence[str]) -> bool:
        frontier = {concept}
        for key in reversed(ancestor_keys):
            parents = {parent for child in frontier for parent in self._taxonomy.parents[child]}
            frontier = {id for id in parents if key in map(make_name_key, self._taxonomy.concepts[id].names)}
        return bool(frontier)


def resolve_examples(
    examples: Mapping[str, Collection[str]], taxonomy: Taxonomy, papers: Sequence[PaperText]
) -> Corrections:
    """Validate `examples`, whose values are concept names or collections of them."""
    resolver, paper_ids = ConceptResolver(taxonomy), {paper.id for paper in papers}
    choices: dict[str, list[str | None]] = {}
    for paper_id, names in examples.items():
        try:
            if paper_id not in paper_ids:
                raise GistError("No input paper has this id.")
            choices[paper_id] = []
            for name in [names] if isinstance(names, str) else names:
                _add_choice(choices[paper_id], resolver.resolve_name(name))
        except GistError as error:
            raise GistError(f"examples[{paper_id!r}]: {error}") from None
    return _to_corrections(choices)


def read_corrections(
    file_name: str, data: bytes, taxonomy: Taxonomy, papers: Sequence[PaperText]
) -> Corrections:
    """Return the non-empty cells of the "correction" column. A paper's cells replace all of its concepts."""
    resolver, title_by_id = ConceptResolver(taxonomy), {p.id: normalize_name(p.title) for p in papers}
    ids_by_title: defaultdict[str, list[str]] = defaultdict(list)
    for paper_id, title in title_by_id.items():
        ids_by_title[title].append(paper_id)
    choices: defaultdict[str, list[str | None]] = defaultdict(list)
    for row in read_table(file_name, data, _FIELDS, ["paper", "correction"]).rows:
        if not row.values["correction"]:
            continue
        try:
            title_matches = ids_by_title.get(normalize_name(row.values.get("title", "")), [])
            paper_id = _resolve_paper(row.values["paper"], title_by_id, title_matches)
            _add_choice(choices[paper_id], resolver.resolve_name(row.values["correction"]))
        except GistError as error:
            raise GistError(f"{file_name}, line {row.number}: {error}") from None
    return _to_corrections(choices)


def _resolve_paper(paper_id: str, paper_ids: Collection[str], title_matches: Sequence[str]) -> str:
    """Return `paper_id` if it is valid, else the one id in `title_matches`: spreadsheets turn 007 into 7."""
    if paper_id in paper_ids:
        if title_matches and paper_id not in title_matches:
            raise GistError(
                f"The id is “{paper_id}”, but the title is that of paper “{title_matches[0]}”. Correct one."
            )
        return paper_id
    if len(title_matches) > 1:
        ids = ", ".join(title_matches[:_MAX_LISTED_MATCHES])
        raise GistError(f"The title matches {len(title_matches)} papers. Write an id, such as: {ids}.")
    if not title_matches:
        raise GistError(f"No input paper has the id “{paper_id}” or this row's title.")
    return title_matches[0]


def _add_choice(choices: list[str | None], concept: str | None) -> None:
    if choices and (choices[0] is None) != (concept is None):
        raise GistError(f"The paper is corrected both to a concept and to “{NO_CONCEPT}”. Remove one.")
    choices.append(concept)


def _to_corrections(choices: Mapping[str, Sequence[str | None]]) -> Corrections:
    return {paper_id: tuple(dict.fromkeys(filter(None, ids))) for paper_id, ids in choices.items()}
