"""Entity resolution (§3.3.1): group the names that denote one concept.

In descending order of support, each name joins the first concept that it matches. It is compared only with
that concept's canonical name, which prevents transitive merges of different concepts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

from gist.integration.name_parsing import (
    NameParser,
    ParsedName,
    extract_content_words,
    has_redundant_word,
    is_agent_noun,
    is_contrasting,
    is_simple_phrase,
)
from gist.integration.phrase_mining import MinedPhrase
from gist.numerics.arrays import Vectors
from gist.numerics.neighbours import find_nearest_neighbours, get_row_entries
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Concept, Taxonomy
from gist.taxonomy.names import derive_concept_id
from gist.text.keys import make_name_key

EntityStatus = Literal["root", "kept", "banned", "present", "new"]

_SYNONYM_COSINE = 0.89
_ELLIPSIS_COSINE = 0.76
_MINED_WEIGHT = 0.4  # of a use in an abstract, against a mention in a section
_MIN_ELLIPSIS_FRACTION, _MIN_ELLIPSIS_FREQUENCY = 0.28, 6


@dataclass
class Name:
    """A qualified name with its surface forms."""

    qualified_name: str
    papers: set[str] = field(default_factory=set)
    surface_forms: Counter[str] = field(default_factory=Counter)
    document_frequency: int = 0  # in titles and abstracts
    is_topic: bool = False
    is_facet_heading: bool = False
    mined: MinedPhrase = field(default_factory=MinedPhrase)


@dataclass
class Entity:
    concept: Concept
    qualified_name: str  # the text that is embedded; a curator's rename does not change it
    status: EntityStatus
    names: list[Name] = field(default_factory=list)


@dataclass(frozen=True)
class Resolution:
    entities: list[Entity]  # the root comes first
    rows: Mapping[str, int]  # a qualified name's key -> its entity's row
    merged: Mapping[str, str]


def resolve_entities(
    names: Mapping[str, Name],
    previous: Taxonomy,
    constraints: Constraints,
    parser: NameParser,
    embed_names: Callable[[Sequence[str]], Vectors],
) -> Resolution:
    """Resolve `names`, which is keyed by `make_name_key` of the qualified name, in order of first use."""
    resolver = _Resolver(names, previous, parser)
    resolver.register_existing_concepts(constraints)
    resolver.assign_remaining_names(embed_names)
    return Resolution(resolver.finalize_entities(), resolver.rows, resolver.merged)


class _Resolver:
    def __init__(self, names: Mapping[str, Name], previous: Taxonomy, parser: NameParser) -> None:
        self.names, self.previous, self.parser = names, previous, parser
        self.entities: list[Entity] = []
        self.rows: dict[str, int] = {}
        self.merged: dict[str, str] = {}
        self._rows_by_stems: dict[frozenset[str], list[int]] = defaultdict(list)
        self._names_by_id = {
            derive_concept_id(name.qualified_name): name.qualified_name for name in names.values()
        }

    def register_existing_concepts(self, constraints: Constraints) -> None:
        """Assign names to existing concepts: curated concepts first, and labels before synonyms."""
        root = self.previous.concepts[self.previous.root]
        self._add_entity(Entity(root, root.label, "root"))
        decided = {concept.id: (concept, "kept") for concept in constraints.retained if concept.id != root.id}
        decided |= {
            c.id: (c, "banned") for c in constraints.banned if c.id not in decided and c.id != root.id
        }
        for concept, status in decided.values():
            self._add_entity(Entity(concept, self._get_canonical_name(concept), status))  # type: ignore[arg-type]
        for row, entity in enumerate(self.entities):
            self._assign_names(row, self._list_qualified_names(entity.concept, entity.qualified_name))
        undecided = (c for c in self.previous.concepts.values() if c.id not in decided and c.id != root.id)
        for concept in sorted(undecided, key=self._count_papers, reverse=True):
            self._register_previous_concept(concept)

    def assign_remaining_names(self, embed_names: Callable[[Sequence[str]], Vectors]) -> None:
        """Assign each remaining name to a matching entity, or to a new one."""
        unassigned = [name for key, name in self.names.items() if key not in self.rows]
        unassigned.sort(
            key=lambda name: (
                -len(name.papers),
                -name.mined.right_closed_count,
                len(self.parser.parse(name.qualified_name).stems),
            )
        )
        qualified_names = [entity.qualified_name for entity in self.entities]
        qualified_names += [name.qualified_name for name in unassigned]
        neighbors = find_nearest_neighbours(embed_names(qualified_names), _ELLIPSIS_COSINE, max_neighbours=8)
        row_by_position = {row: row for row in range(len(self.entities))}
        for position, name in enumerate(unassigned, start=len(self.entities)):
            similarities = get_row_entries(neighbors, position).items()
            row = self._find_match(
                name,
                {
                    row_by_position[other]: cosine
                    for other, cosine in similarities
                    if other in row_by_position
                },
            )
            if row is None:
                row = row_by_position[position] = self._add_entity(
                    Entity(Concept("", name.qualified_name), name.qualified_name, "new")
                )
            self._assign_names(row, [name.qualified_name])

    def finalize_entities(self) -> list[Entity]:
        used_ids = {entity.concept.id for entity in self.entities} | set(self.merged)
        for entity in self.entities[1:]:
            if entity.status == "new":
                entity.qualified_name, label = _select_best_name(entity)
                entity.concept = Concept(derive_concept_id(entity.qualified_name, used_ids), label)
                used_ids.add(entity.concept.id)
            elif entity.status == "present" and entity.names:
                entity.qualified_name, label = _select_best_name(entity)
                entity.concept = _relabel_concept(entity.concept, label)
            synonyms = (
                form for name in entity.names for form in name.surface_forms if _is_self_contained(form, name)
            )
            entity.concept = _add_synonyms(entity.concept, synonyms)
        return self.entities

    def _register_previous_concept(self, concept: Concept) -> None:
        qualified_name = self._get_canonical_name(concept)
        row = self.rows.get(make_name_key(qualified_name))
        if row is None:
            row = self._find_match(self.names.get(make_name_key(qualified_name), Name(qualified_name)), {})
        if row is None:
            row = self._add_entity(Entity(concept, qualified_name, "present"))
        elif row and self.entities[row].status != "banned":
            merge_target = self.entities[row]
            merge_target.concept = _add_synonyms(merge_target.concept, concept.names)
            self.merged[concept.id] = merge_target.concept.id
        self._assign_names(row, self._list_qualified_names(concept, qualified_name))

    def _get_canonical_name(self, concept: Concept) -> str:
        """Return the name that the id derives from; for an imported `concept`, its qualified label."""
        if concept.id in self._names_by_id:
            return self._names_by_id[concept.id]
        parents = self.previous.parents.get(concept.id)
        qualified_label = self.parser.qualify_name(
            concept.label, self.previous.label(parents[0]) if parents else None
        )
        return next(
            (name for name in concept.names if derive_concept_id(name) == concept.id), qualified_label
        )

    def _list_qualified_names(self, concept: Concept, qualified_name: str) -> list[str]:
        """Return the names of `concept`, with relative names only in their qualified form."""
        if make_name_key(qualified_name) in map(make_name_key, concept.names):
            return [qualified_name, *concept.names]
        return [qualified_name, *(name for name in concept.names if not self.parser.is_relative(name))]

    def _count_papers(self, concept: Concept) -> int:
        return sum(
            len(self.names[key].papers) for key in map(make_name_key, concept.names) if key in self.names
        )

    def _add_entity(self, entity: Entity) -> int:
        row = len(self.entities)
        self.entities.append(entity)
        # A banned concept is indexed by all its names, any other by its canonical name only.
        for qualified_name in (
            self._list_qualified_names(entity.concept, entity.qualified_name)
            if entity.status == "banned"
            else [entity.qualified_name]
        ):
            self._rows_by_stems[self.parser.parse(qualified_name).non_topic_stems].append(row)
        self._assign_names(row, [entity.qualified_name])
        return row

    def _assign_names(self, row: int, qualified_names: Iterable[str]) -> None:
        for key in map(make_name_key, qualified_names):
            if key not in self.rows:
                self.rows[key] = row
                if key in self.names:
                    self.entities[row].names.append(self.names[key])

    def _find_match(self, name: Name, similarities: Mapping[int, float]) -> int | None:
        """Return the row that matches `name`, or None. `similarities` maps neighbouring rows to cosines."""
        parsed = self.parser.parse(name.qualified_name)
        if parsed.is_topic or name.is_topic:
            return 0
        for row in (*self._rows_by_stems.get(parsed.non_topic_stems, ()), *sorted(similarities)):
            entity, cosine = self.entities[row], similarities.get(row, 0)
            qualified_names = [
                entity.qualified_name,
                *(entity.concept.names if entity.status == "banned" else ()),
            ]
            for other in map(self.parser.parse, qualified_names):
                is_similar = parsed.is_equivalent(other) or (
                    cosine >= _SYNONYM_COSINE and _is_word_substitution(parsed, other)
                )
                if parsed.stems == other.stems or (
                    row and is_similar and not _is_distinguished_by_papers(name, entity.names)
                ):
                    return row
            canonical_name = self.names.get(make_name_key(entity.qualified_name))
            if row and cosine and canonical_name and self._is_ellipsis(name, canonical_name):
                return row
        return None

    def _is_ellipsis(self, first: Name, second: Name) -> bool:
        """Return whether the shorter name occurs within the longer often enough to abbreviate it."""
        short, long = sorted(
            (first, second), key=lambda name: len(self.parser.parse(name.qualified_name).stems)
        )
        parsed_short, parsed_long = (self.parser.parse(name.qualified_name) for name in (short, long))
        is_nested = (
            parsed_short.stems < parsed_long.stems
            and len(parsed_long.stems - parsed_short.stems) == 1
            and parsed_short.head == parsed_long.head
        )
        is_frequent = long.document_frequency >= max(
            _MIN_ELLIPSIS_FREQUENCY, _MIN_ELLIPSIS_FRACTION * short.document_frequency
        )
        return is_nested and is_frequent and not first.papers & second.papers


def _is_word_substitution(first: ParsedName, second: ParsedName) -> bool:
    """Return whether the names swap a word that is not an antonym; embeddings cannot tell those apart."""
    first_only = first.non_topic_stems - second.non_topic_stems
    second_only = second.non_topic_stems - first.non_topic_stems
    if not first_only or not second_only or any(map(is_contrasting, first_only | second_only)):
        return False
    return not any(a[-4:] == b[-4:] for a, b in product(first_only, second_only))  # "explicit" and "implicit"


def _is_distinguished_by_papers(name: Name, others: Iterable[Name]) -> bool:
    """Return whether, for `name` and one of `others`, most papers with the rarer name use both."""
    return any(
        2 * len(name.papers & other.papers) > min(len(name.papers), len(other.papers)) for other in others
    )


def _is_self_contained(surface_form: str, name: Name) -> bool:
    return make_name_key(surface_form) == make_name_key(name.qualified_name)


def _select_best_name(entity: Entity) -> tuple[str, str]:
    """Return the best (qualified name, label). The current label gets a bonus, so labels rarely change."""
    current_key = make_name_key(entity.concept.label)

    def score_name(name: Name) -> tuple[bool, float, int]:
        is_expanded, score, brevity = _score_label(name)
        return (
            is_expanded,
            score + 0.3 * (entity.status != "new" and make_name_key(name.qualified_name) == current_key),
            brevity,
        )

    if heading := next((name.qualified_name for name in entity.names if name.is_facet_heading), None):
        return heading, heading
    best = max(entity.names, key=score_name)
    surface_forms = sorted(
        best.surface_forms,
        key=lambda form: (not _is_self_contained(form, best), form.isupper(), -best.surface_forms[form]),
    )
    return best.qualified_name, next(iter(surface_forms), best.qualified_name)


def _relabel_concept(concept: Concept, label: str) -> Concept:
    if make_name_key(label) == make_name_key(concept.label):
        return concept
    return _add_synonyms(replace(concept, label=label, synonyms=()), concept.names)


def _score_label(name: Name) -> tuple[bool, float, int]:
    """Return a sort key that prefers frequent, multi-word names without redundant words or agent nouns."""
    is_expanded = " " in name.qualified_name or name.qualified_name[1:].islower()
    complete_use_count = min(name.mined.left_closed_count, name.mined.right_closed_count)
    score = math.log1p(len(name.papers) + _MINED_WEIGHT * complete_use_count)
    score += 0.5 * (len(extract_content_words(name.qualified_name)) > 1)
    return (
        is_expanded,
        score
        - 1.5 * has_redundant_word(name.qualified_name)
        - 0.5 * (not is_simple_phrase(name.qualified_name))
        - is_agent_noun(name.qualified_name),
        -len(name.qualified_name),
    )


def _add_synonyms(concept: Concept, names: Iterable[str]) -> Concept:
    existing_keys = set(map(make_name_key, concept.names))
    new_names = {
        make_name_key(name): name
        for name in reversed(list(names))
        if make_name_key(name) not in existing_keys
    }
    return (
        replace(concept, synonyms=(*concept.synonyms, *reversed(new_names.values())))
        if new_names
        else concept
    )
