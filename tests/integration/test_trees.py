import json
from itertools import product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gist import Project
from gist.integration.containment import derive_containment_edges
from gist.integration.proposed_tree import propose_tree
from gist.integration.settings import IntegrationSettings
from gist.interchange.reading import read_taxonomy
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Concept, Edge, Taxonomy

HEADS = ("fermentation", "flour", "ovens", "kneading")
NAMES = [*HEADS, *map(" ".join, product(("cold", "rye", "industrial", "home"), HEADS))]
BAKERY_PAPERS = [
    ["Fermentation", "Fermentation > Cold fermentation", "Fermentation > Bulk fermentation", "Ovens"],
    ["Flour", "Flour > Rye flour", "Flour > Wheat flour", "Staling mitigation"],
    ["Ovens", "Ovens > Steam injection", "Fermentation", "Fermentation > Cold fermentation"],
]
lines = st.builds("{} > {}".format, st.sampled_from(["", "", *NAMES]), st.sampled_from(NAMES))
papers = st.lists(st.lists(lines, max_size=6), max_size=8)


def get_labeled_edges(taxonomy):
    return {(taxonomy.label(edge.parent), taxonomy.label(edge.child)) for edge in taxonomy.edges}


def assert_rooted_dag(taxonomy):
    graph = nx.DiGraph(list(taxonomy.links))
    assert nx.is_directed_acyclic_graph(graph) and len(taxonomy.edges) == len(taxonomy.links)
    assert set(taxonomy.depths) == set(taxonomy.concepts)


def propose_taxonomy(graph, previous, constraints, **overrides):
    pairs = propose_tree(graph, previous, constraints, IntegrationSettings(**overrides)).dag.get_pairs()
    concepts = [graph.entities[row].concept for row in {0, *(child for _, child in pairs)}]
    return Taxonomy.from_concepts(concepts, [Edge(graph.ids[p], graph.ids[c], "inferred") for p, c in pairs])


@given(papers, papers, st.sampled_from([0.4, 1.0]), st.integers(5, 15))
def test_random_evidence_gives_rooted_dag_within_size_and_child_limits(
    build_graph, initial_papers, added_papers, confidence, size
):
    tree = Taxonomy.create_empty("Bread Baking")
    for evidence in (initial_papers, initial_papers + added_papers):
        graph = build_graph(evidence, confidence=confidence, previous=tree)
        tree = propose_taxonomy(graph, tree, Constraints(), size=size, max_children=6)
        assert_rooted_dag(tree)
        assert len(tree.concepts) - 1 <= size and max(map(len, tree.children.values())) <= 6


@given(papers, papers, st.data())
def test_constraints_override_random_evidence(build_graph, initial_papers, added_papers, data):
    empty_taxonomy = Taxonomy.create_empty("Bread Baking")
    tree = propose_taxonomy(build_graph([*BAKERY_PAPERS, *initial_papers]), empty_taxonomy, Constraints())
    pinned, forbidden, banned = data.draw(st.permutations(sorted(tree.links)))[:3]
    removed = {banned[1]} - set(pinned)
    retained = {*tree.get_root_path(pinned[0])[1:], *pinned} - {tree.root}
    constraints = Constraints(
        tuple(tree.concepts[concept] for concept in sorted(retained)),
        tuple(tree.concepts[concept] for concept in removed - retained),
        frozenset([pinned]),
        frozenset([forbidden] if forbidden[1] not in retained else []),
    )
    graph = build_graph(
        [*BAKERY_PAPERS, *initial_papers, *added_papers], previous=tree, constraints=constraints
    )
    after = propose_taxonomy(graph, tree, constraints)
    assert_rooted_dag(after)
    assert after.parents[pinned[1]] == [pinned[0]]
    assert all(after.label(concept.id) == concept.label for concept in constraints.retained)
    assert not constraints.forbidden & set(after.links)
    assert not {concept.id for concept in constraints.banned} & set(after.concepts)


@settings(max_examples=6)
@given(papers, st.sampled_from(["boxes", "stated", "votes"]))
def test_step_records_outcome_for_every_relation(run_step, evidence, structure):
    result = run_step(evidence, confidence=0.6, structure=structure)
    assert_rooted_dag(result.taxonomy)
    assert set(result.boxes.ids) == set(result.taxonomy.concepts)
    assert len(result.relation_outcomes) == sum(map(len, evidence))
    assert not {candidate.concept.id for candidate in result.pending_candidates} & set(
        result.taxonomy.concepts
    )


def test_edges_match_box_containment_and_cite_source_papers(run_step):
    result = run_step(BAKERY_PAPERS)
    tree = result.taxonomy
    assert set(derive_containment_edges(result.boxes, 0.9)) == set(tree.links)
    edge = tree.links[tree.find_concept_id("Fermentation"), tree.find_concept_id("Cold fermentation")]
    assert (edge.origin, {evidence.paper for evidence in edge.evidence}) == (
        "attested",
        {"paper 0", "paper 2"},
    )
    assert run_step(BAKERY_PAPERS).taxonomy == tree


def test_edges_are_inferred_from_lexical_subsumption(run_step):
    modifiers = ("Cold", "Bulk", "Sourdough", "Lactic")
    tree = run_step([[f"{modifier} fermentation"] for modifier in modifiers] * 3, confidence=0.7).taxonomy
    assert ("Fermentation", "Sourdough fermentation") in get_labeled_edges(tree)
    assert {edge.origin for edge in tree.edges} == {"inferred"} and all(edge.evidence for edge in tree.edges)


@pytest.mark.parametrize(
    "synonym", ["Mitigating staling", "Staling reduction techniques", "Bread staling mitigation methods"]
)
def test_synonym_of_rejected_concept_is_not_proposed(run_step, synonym):
    first = run_step(BAKERY_PAPERS)
    rejected = first.taxonomy.concepts[first.taxonomy.find_concept_id("Staling mitigation")]
    second = run_step([*BAKERY_PAPERS, *[[synonym]] * 5], first, Constraints(banned=(rejected,)))
    visible = [
        *second.taxonomy.concepts.values(),
        *(candidate.concept for candidate in second.pending_candidates),
    ]
    assert not [concept for concept in visible if "staling" in concept.label.lower()]


def test_curated_label_overrides_extracted_names(run_step):
    first = run_step(BAKERY_PAPERS)
    renamed = Concept(first.taxonomy.find_concept_id("Ovens"), "Baking chambers", ("Ovens",))
    second = run_step([*BAKERY_PAPERS, *[["Ovens"]] * 5], first, Constraints(retained=(renamed,)))
    assert ("Baking chambers", "Steam injection") in get_labeled_edges(second.taxonomy)


def test_better_evidence_moves_concepts_unless_stability_is_one(build_graph):
    empty_taxonomy, leaves = (
        Taxonomy.create_empty("Bread Baking"),
        ["Rye", "Spelt", "Barley", "Millet", "Oats", "Sorghum"],
    )
    initial_papers = [["Flours", "Porridges", *(f"Porridges > {leaf}" for leaf in leaves)]]
    tree = propose_taxonomy(build_graph(initial_papers), empty_taxonomy, Constraints())
    graph = build_graph(
        initial_papers + [["Flours", *(f"Flours > {leaf}" for leaf in leaves)]] * 8, previous=tree
    )
    move_counts = [
        len(set(tree.links) - set(propose_taxonomy(graph, tree, Constraints(), stability=stability).links))
        for stability in (0.9, 1)
    ]
    assert move_counts[0] >= 6 and move_counts[1] == 0


@pytest.mark.parametrize("survey", ["diffusion-models", "efficient-llms", "llm-hallucination", "rag"])
def test_survey_tree_is_recovered_from_its_own_edges(shared_data, tmp_path, survey):
    reference = read_taxonomy(shared_data / "surveys" / f"{survey}.json")
    name = reference.label(reference.root)
    edges = [
        {
            "parent": None if edge.parent == reference.root else reference.label(edge.parent),
            "child": reference.label(edge.child),
        }
        for edge in reference.edges
    ]
    paper = {
        "id": "survey",
        "title": name,
        "abstract": f"On {name}.",
        "date": "2024-01-01",
        "related_work": name,
    }
    (tmp_path / "papers.jsonl").write_text(json.dumps(paper))
    (tmp_path / "edges.jsonl").write_text(json.dumps({"paper": "survey", "edges": edges}))
    project = Project(tmp_path / "gist.duckdb")
    project.library.add(tmp_path / "papers.jsonl")
    topic = project.create_topic(name, extractions=tmp_path / "edges.jsonl")
    topic.run()
    result = topic.snapshot().build_integration()
    box_edges = {
        tuple(map(result.taxonomy.label, link)) for link in derive_containment_edges(result.boxes, 0.9)
    }
    for actual in (get_labeled_edges(result.taxonomy), box_edges):
        assert (
            2 * len(actual & get_labeled_edges(reference)) / (len(actual) + len(get_labeled_edges(reference)))
            >= 0.95
        )


def test_child_of_a_full_parent_waits_instead_of_joining_the_root(run_step):
    kinds = ("Rye", "Spelt", "Barley", "Millet", "Oat")
    result = run_step([["Flour", f"Flour > {kind} flour"] for kind in kinds] * 3, max_children=3)
    tree = result.taxonomy
    assert [tree.label(child) for child in tree.children[tree.root]] == ["Flour"]
    assert len(tree.children[tree.find_concept_id("Flour")]) == 3
