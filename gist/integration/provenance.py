"""Edge evidence and relation outcomes of a step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gist.integration.constrained_dag import ConstrainedDag
from gist.integration.graph import ROOT_ROW, CandidateGraph, Pair, Statement
from gist.taxonomy.model import Edge, Evidence, Origin, Taxonomy
from gist.taxonomy.partial import Candidate, RelationOutcome
from gist.text.keys import make_name_key


class Provenance:
    def __init__(self, graph: CandidateGraph, dag: ConstrainedDag) -> None:
        self.graph, self.pairs, self._pinned = graph, dag.get_pairs(), dag.rules.pinned
        self.included_rows = {ROOT_ROW, *(child for _, child in self.pairs)}
        self._statements_by_child: dict[int, list[Statement]] = defaultdict(list)
        self._statements_by_parent: dict[int, list[Statement]] = defaultdict(list)
        for statement in graph.statements:
            self._statements_by_child[statement.child].append(statement)
            self._statements_by_parent[statement.parent].append(statement)

    def build_taxonomy(self, previous: Taxonomy) -> Taxonomy:
        edges = [self._build_edge(pair, previous) for pair in self.pairs]
        concepts = (self.graph.entities[row].concept for row in sorted(self.included_rows))
        return Taxonomy.from_concepts(concepts, edges, previous.root)

    def iterate_relation_outcomes(self, pending_candidates: Sequence[Candidate]) -> Iterator[RelationOutcome]:
        pairs, pending_ids = set(self.pairs), {candidate.concept.id for candidate in pending_candidates}
        parents = {child: parent for parent, child in reversed(self.pairs)}
        for statement in self.graph.statements:
            entity, relation = self.graph.entities[statement.child], statement.relation
            outcome = RelationOutcome(
                statement.paper, relation.parent, relation.child, "dropped", entity.concept.id
            )
            if statement.child == ROOT_ROW:
                yield replace(outcome, concept=None, reason="It restates the topic.")
            elif entity.status == "banned":
                yield replace(outcome, reason="A curator removed this concept.")
            elif statement.child in self.included_rows:
                has_same_name = make_name_key(relation.child) == make_name_key(entity.concept.label)
                parent_label = self.graph.entities[parents[statement.child]].concept.label
                reason = (
                    "" if (statement.parent, statement.child) in pairs else f"It is under “{parent_label}”."
                )
                yield replace(outcome, outcome="kept" if has_same_name else "merged", reason=reason)
            elif entity.concept.id in pending_ids:
                yield replace(outcome, outcome="waiting", reason="It waits for more support, or for room.")
            else:
                yield replace(outcome, reason="It restates its parent, or has no confidence.")

    def _build_edge(self, pair: Pair, previous: Taxonomy) -> Edge:
        parent, child = (self.graph.ids[row] for row in pair)
        statements = [
            statement for statement in self._statements_by_child[pair[1]] if statement.parent == pair[0]
        ]
        quotes = _collect_quotes(statements)
        previous_edge = previous.links.get((parent, child))
        if pair in self._pinned:
            pinned = previous_edge or Edge(parent, child, "curated", "accepted")
            if pinned.origin in ("curated", "imported") or not quotes:
                evidence = tuple(dict.fromkeys((*pinned.evidence, *quotes)))
                return replace(pinned, evidence=evidence)
        origin: Origin = "attested" if quotes else "imported" if statements else "inferred"
        evidence = quotes if statements else self.collect_mentions(pair[1])
        return Edge(parent, child, origin, previous_edge.status if previous_edge else "proposed", evidence)

    def collect_mentions(self, row: int) -> tuple[Evidence, ...]:
        return (
            _collect_quotes(self._statements_by_child[row])
            or _collect_quotes(self._statements_by_parent[row])
            or _collect_quotes(self._find_suffix_statements(row))
        )

    def _find_suffix_statements(self, row: int) -> list[Statement]:
        """Return the statements whose child's name ends with a name of the implied concept in `row`."""
        names = () if row in self.graph.facet_rows else self.graph.entities[row].names
        suffixes = tuple(f" {make_name_key(name.qualified_name)}" for name in names)
        return [s for s in self.graph.statements if make_name_key(s.relation.child).endswith(suffixes)]


def _collect_quotes(statements: Sequence[Statement]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(Evidence(s.paper, s.relation.quote) for s in statements if s.relation.quote))
