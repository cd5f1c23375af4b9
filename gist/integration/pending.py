"""The candidates that wait outside the tree, and what each could do there: add, group or rename."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gist.integration.graph import ROOT_ROW, CandidateGraph
from gist.integration.proposed_tree import ProposedTree
from gist.integration.provenance import Provenance
from gist.integration.tree_builder import MIN_PARENT_PROBABILITY
from gist.numerics.neighbours import get_row_entries
from gist.taxonomy.partial import Candidate

_MIN_PHRASE_CATEGORY_PROBABILITY = 0.3  # for a name that only abstracts use
_MIN_SUGGESTED_PARENT_PROBABILITY = 0.2
_MIN_SYNONYM_PROBABILITY = 0.5
_MIN_MEMBERSHIP, _MAX_PAPERS = 0.5, 20
_MIN_CROWDED_FRACTION = 0.75  # of a parent's child limit
_MIN_GROUP_SIZE = 3


def list_pending_candidates(
    graph: CandidateGraph, proposal: ProposedTree, provenance: Provenance, paper_ids: Sequence[str]
) -> tuple[Candidate, ...]:
    """Return the candidates, best first. `paper_ids` are those of the topic's papers."""
    scores, included = proposal.scores, provenance.included_rows
    is_phrase = scores.evidence.features["phrase_frequency"] > 0
    is_listed = is_phrase & (scores.outputs["category"] >= _MIN_PHRASE_CATEGORY_PROBABILITY)
    is_listed = (is_listed | (graph.mentions.sum(axis=1) > 0)) & graph.get_status_mask("present", "new")
    groups = {row: (parent, members) for row, parent, members in _find_groups(graph, proposal, included)}
    candidates = []
    for row in sorted({*np.flatnonzero(is_listed).tolist(), *groups} - included):
        membership = scores.evidence.membership.probabilities[row]
        paper_rows = np.argsort(-membership, kind="stable")[: (membership >= _MIN_MEMBERSHIP).sum()]
        candidate = Candidate(
            graph.entities[row].concept,
            graph.ids[_suggest_parent(proposal, included, row)],
            provenance.collect_mentions(row),
            round(float(scores.importance_scores[row]), 3),
            tuple(paper_ids[paper_row] for paper_row in paper_rows[:_MAX_PAPERS]),
        )
        if row in groups:
            parent, members = groups[row]
            member_ids = tuple(graph.ids[member] for member in members)
            candidate = replace(candidate, parent=graph.ids[parent], members=member_ids)
        elif synonym := _find_synonym(proposal, included, row):
            candidate = replace(candidate, synonym_of=graph.ids[synonym])
        candidates.append(candidate)
    return tuple(sorted(candidates, key=lambda candidate: -candidate.score))


def _suggest_parent(proposal: ProposedTree, included: set[int], row: int) -> int:
    parents = [
        parent
        for parent, probability in proposal.scores.parent_probabilities[row].items()
        if probability >= _MIN_SUGGESTED_PARENT_PROBABILITY
    ]
    allowed = (
        parent
        for parent in (*parents, proposal.facet_headings.get(row, ROOT_ROW))
        if parent in included and (parent, row) not in proposal.dag.rules.forbidden
    )
    return next(allowed, ROOT_ROW)


def _find_synonym(proposal: ProposedTree, included: set[int], row: int) -> int | None:
    probabilities = get_row_entries(proposal.scores.synonym_probabilities, row)
    pairs = ((probability, other) for other, probability in probabilities.items() if other in included)
    probability, synonym = max(pairs, default=(0, None))
    return synonym if probability >= _MIN_SYNONYM_PROBABILITY else None


def _find_groups(
    graph: CandidateGraph, proposal: ProposedTree, included: set[int]
) -> Iterator[tuple[int, int, list[int]]]:
    """Yield (heading, parent, members): a pending heading could group children of a crowded parent."""
    dag, is_available = proposal.dag, graph.get_status_mask("present", "new")
    for parent in sorted(included):
        children = dag.children[parent]
        if len(children) < _MIN_CROWDED_FRACTION * dag.rules.max_children[parent]:
            continue
        members: dict[int, list[int]] = defaultdict(list)
        for child in children:
            probabilities = proposal.scores.parent_probabilities[child]
            headings = [
                row for row, probability in probabilities.items() if probability >= MIN_PARENT_PROBABILITY
            ]
            for heading in (*headings, proposal.facet_headings.get(child, ROOT_ROW)):
                if heading not in included and is_available[heading] and dag.allows_edge(heading, child):
                    members[heading].append(child)
        grouped: set[int] = set()
        for heading in sorted(members, key=lambda row: -len(members[row])):
            rest = [child for child in dict.fromkeys(members[heading]) if child not in grouped]
            if _MIN_GROUP_SIZE <= len(rest) < len(children) - 1:
                grouped.update(rest)
                yield heading, parent, rest
