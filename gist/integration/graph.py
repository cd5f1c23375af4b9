"""The weighted candidate graph (§3.3.1): all extracted relations, between resolved concepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gist.embeddings.encoder import Encoder
from gist.integration.facets import FACET_HEADINGS
from gist.integration.implied_names import find_implied_names
from gist.integration.name_parsing import NameParser, ParsedName, extract_search_stems
from gist.integration.phrase_mining import mine_phrases
from gist.integration.resolution import Entity, EntityStatus, Name, resolve_entities
from gist.integration.term_statistics import Occurrences, find_occurrences
from gist.integration.values import UsageCorpus
from gist.numerics.arrays import Floats, Vectors
from gist.numerics.neighbours import project_out_directions
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Link, Taxonomy
from gist.taxonomy.partial import PartialTaxonomy, Relation
from gist.text.acronyms import find_acronyms
from gist.text.keys import make_name_key

Pair = tuple[int, int]  # rows of a parent and a child
ROOT_ROW = 0  # the root's row
TRUSTED_CONFIDENCE = 1.0  # of relations from a file or an LLM; the local extractor's is lower
_MIN_TOPIC_ALIAS_FRACTION, _MIN_TOPIC_ALIAS_SIMILARITY = 0.04, 0.8  # a fraction of abstracts; a cosine


@dataclass(frozen=True, slots=True)
class Statement:
    """A paper's relation, with the rows of its endpoints."""

    paper: str
    relation: Relation
    parent: int
    child: int


@dataclass(frozen=True, eq=False)
class CandidateGraph:
    entities: Sequence[Entity]
    parsed_names: Sequence[ParsedName]
    embeddings: Vectors  # (n, width)
    statements: Sequence[Statement]
    merged: Mapping[str, str]
    parser: NameParser
    usage: UsageCorpus
    occurrences: Occurrences
    residual_embeddings: Vectors  # (n, width) embeddings with the topic's directions projected out
    facet_rows: list[int]  # of `FACET_HEADINGS`; empty if the extractions are the only evidence

    def __len__(self) -> int:
        return len(self.entities)

    @cached_property
    def ids(self) -> list[str]:
        return [entity.concept.id for entity in self.entities]

    @cached_property
    def rows(self) -> Mapping[str, int]:
        """The row of each concept id, including the ids that this step merged."""
        rows = {concept: row for row, concept in enumerate(self.ids)}
        return rows | {merged_id: rows[merge_target] for merged_id, merge_target in self.merged.items()}

    def get_status_mask(self, *statuses: EntityStatus) -> NDArray[np.bool_]:
        return np.array([entity.status in statuses for entity in self.entities])

    @cached_property
    def edges_by_paper(self) -> Mapping[str, Mapping[Pair, float]]:
        """Each paper's edges with their confidence. A banned concept's children attach to its parent."""
        is_banned = self.get_status_mask("banned")
        replacement_parents = {
            (s.paper, s.child): s.parent
            for s in self.statements
            if is_banned[s.child] and not is_banned[s.parent]
        }
        edges_by_paper: dict[str, dict[Pair, float]] = {}
        for statement in self.statements:
            parent = statement.parent
            if is_banned[parent]:
                parent = replacement_parents.get((statement.paper, parent), ROOT_ROW)
            pair = (parent, statement.child)
            if statement.child not in (ROOT_ROW, pair[0]) and not is_banned[statement.child]:
                edges = edges_by_paper.setdefault(statement.paper, {})
                edges[pair] = max(edges.get(pair, 0), statement.relation.confidence)
        return edges_by_paper

    @cached_property
    def support(self) -> Mapping[Pair, float]:
        """w of §3.3.1: the confidence-weighted number of papers that state each edge."""
        support: dict[Pair, float] = {}
        for edges in self.edges_by_paper.values():
            for pair, confidence in edges.items():
                support[pair] = support.get(pair, 0) + confidence
        return support

    @cached_property
    def mentions(self) -> sparse.csr_array:
        """The (n, papers) confidence with which each paper mentions each concept."""
        confidences: dict[Pair, float] = {}
        for column, edges in enumerate(self.edges_by_paper.values()):
            for pair, confidence in edges.items():
                for row in filter(None, pair):
                    confidences[row, column] = max(confidences.get((row, column), 0), confidence)
        return to_sparse_matrix(confidences, (len(self), max(len(self.edges_by_paper), 1)))

    @cached_property
    def mention_weights(self) -> Floats:
        """The confidence-weighted number of papers that mention each concept, shape (n,)."""
        return self.mentions.sum(axis=1)

    @cached_property
    def stem_columns(self) -> Mapping[str, int]:
        """The column of each stem that occurs in a concept's name."""
        stems = {stem for parsed in self.parsed_names for stem in (*parsed.stems, parsed.head)}
        return {stem: column for column, stem in enumerate(sorted(stems))}

    @cached_property
    def non_topic_stem_matrix(self) -> sparse.csr_array:
        """The (n, stems) indicator matrix of each name's `non_topic_stems`."""
        return self._build_stem_matrix(parsed.non_topic_stems for parsed in self.parsed_names)

    @cached_property
    def stem_matrix(self) -> sparse.csr_array:
        return self._build_stem_matrix(parsed.stems for parsed in self.parsed_names)

    def _build_stem_matrix(self, stem_sets: Iterable[frozenset[str]]) -> sparse.csr_array:
        cells = {(row, self.stem_columns[stem]): 1.0 for row, stems in enumerate(stem_sets) for stem in stems}
        return to_sparse_matrix(cells, (len(self), len(self.stem_columns)))

    @cached_property
    def stem_occurrences(self) -> Occurrences:
        return find_occurrences([[stem] for stem in self.stem_columns], self.usage)

    def to_row_pairs(self, links: Iterable[Link]) -> frozenset[Pair]:
        return frozenset((self.rows[p], self.rows[c]) for p, c in links if p in self.rows and c in self.rows)

    def count_co_mentions(
        self, first_rows: NDArray[np.intp], second_rows: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """Return the confidence-weighted number of papers that mention both concepts of each pair."""
        return (self.mentions[first_rows] * self.mentions[second_rows]).sum(axis=1)


def to_sparse_matrix(values: Mapping[Pair, float], shape: Pair) -> sparse.csr_array:
    coordinates = np.array(list(values), dtype=np.intp).reshape(-1, 2)
    return sparse.csr_array((np.fromiter(values.values(), float), tuple(coordinates.T)), shape=shape)


def build_candidate_graph(
    previous: Taxonomy,
    partials: Sequence[PartialTaxonomy],
    constraints: Constraints,
    usage: UsageCorpus,
    encoder: Encoder,
) -> CandidateGraph:
    topic = previous.label(previous.root)
    relations = [relation for partial in partials for relation in partial.relations]
    raw_names = [topic, *dict.fromkeys(relation.child for relation in relations)]
    quotes = dict.fromkeys(relation.quote for relation in relations)
    parser = NameParser(topic, find_acronyms([*raw_names, *quotes, *usage.on_topic], raw_names))
    names: dict[str, Name] = {}
    qualified_relations = []
    for partial in partials:
        for relation, parent, child in _qualify_relations(partial, parser):
            qualified_relations.append((partial.paper, relation, parent, child))
            for surface_form, qualified_name in ((relation.parent, parent), (relation.child, child)):
                if surface_form and qualified_name:
                    name = names.setdefault(make_name_key(qualified_name), Name(qualified_name))
                    name.papers.add(partial.paper)
                    name.surface_forms[surface_form] += 1
    for key, phrase in mine_phrases(usage.on_topic if usage.supplies_names else ()).items():
        name = names.setdefault(key, Name(phrase.label))
        name.surface_forms[phrase.label] += 1
        name.mined = phrase
    headings = list(FACET_HEADINGS.values()) if usage.supplies_names else []
    for heading in headings:
        name = names.setdefault(make_name_key(heading), Name(heading))
        name.qualified_name, name.is_facet_heading = heading, True
    for implied_name in find_implied_names(list(names.values()), parser):
        names.setdefault(make_name_key(implied_name), Name(implied_name))
    occurrences = find_occurrences(
        [extract_search_stems(name.qualified_name) for name in names.values()], usage
    )
    for name, count in zip(names.values(), occurrences.document_frequency.tolist(), strict=True):
        name.document_frequency = count
    _mark_topic_aliases(names.values(), topic, parser, len(usage.on_topic), encoder)
    directions = encoder.encode(
        [topic, *parser.find_topic_acronyms([name.qualified_name for name in names.values()])]
    )
    resolution = resolve_entities(
        names,
        previous,
        constraints,
        parser,
        lambda texts: project_out_directions(encoder.encode(texts), directions),
    )
    rows = {"": ROOT_ROW, **resolution.rows}
    qualified_names = [entity.qualified_name for entity in resolution.entities]
    embeddings = encoder.encode(qualified_names)
    membership = to_sparse_matrix(
        {(rows[key], column): 1 for column, key in enumerate(names)}, (len(qualified_names), len(names))
    )
    return CandidateGraph(
        resolution.entities,
        [parser.parse(qualified_name) for qualified_name in qualified_names],
        embeddings,
        [
            Statement(paper, relation, rows[make_name_key(parent)], rows[make_name_key(child)])
            for paper, relation, parent, child in qualified_relations
        ],
        resolution.merged,
        parser,
        usage,
        occurrences.merge_groups(membership),
        project_out_directions(embeddings, directions),
        [rows[make_name_key(heading)] for heading in headings],
    )


def _mark_topic_aliases(
    names: Iterable[Name], topic: str, parser: NameParser, text_count: int, encoder: Encoder
) -> None:
    """Set `is_topic` on `names` that only add the topic's implicit head noun: "text-to-speech synthesis"."""
    for name in names:
        parsed = parser.parse(name.qualified_name)
        is_frequent = name.document_frequency >= max(_MIN_TOPIC_ALIAS_FRACTION * text_count, 3)
        if is_frequent and parsed.stems - {parsed.head} == parser.topic_stems:
            topic_vector, name_vector = encoder.encode([topic, name.qualified_name])
            name.is_topic = bool(topic_vector @ name_vector >= _MIN_TOPIC_ALIAS_SIMILARITY)


def _qualify_relations(partial: PartialTaxonomy, parser: NameParser) -> Iterator[tuple[Relation, str, str]]:
    """Yield each relation with the qualified names of its parent and child; the root's is empty.

    A parent has the qualified name with which the paper last listed it as a child.
    """
    children = [
        parser.qualify_name(relation.child.strip(), relation.parent) for relation in partial.relations
    ]
    qualified_by_name = {
        r.child: name for r, name in zip(partial.relations[::-1], children[::-1], strict=True)
    }
    for relation, child in zip(partial.relations, children, strict=True):
        yield relation, qualified_by_name.get(relation.parent or "", (relation.parent or "").strip()), child
        qualified_by_name[relation.child] = child
