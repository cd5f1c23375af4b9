import pytest


def get_labels(graph):
    return [entity.concept.label for entity in graph.entities[1:]]


def are_merged(graph):
    first, second = graph.statements
    return first.child == second.child


@pytest.mark.parametrize(
    "first_name, second_name",
    [
        ("Crust formation", "crust formations"),
        ("Staling mitigation", "Mitigating staling"),
        ("Gluten analysis", "Gluten analysis methods"),
        ("Pre-fermentation", "Prefermentation"),
        ("Dough optimisation", "Dough optimization"),
        ("Lactic acid bacteria (LAB)", "LAB"),
        ("Sourdough bread baking", "Sourdough baking"),
    ],
)
def test_surface_variants_resolve_to_one_concept(build_graph, first_name, second_name):
    assert are_merged(build_graph([[first_name], [second_name]]))


@pytest.mark.parametrize(
    "first_name, second_name",
    [
        ("Mould detection", "Mould mitigation"),
        ("Yeast-free methods", "Yeast-based methods"),
        ("Explicit dough models", "Implicit dough models"),
        ("Leavened dough", "Unleavened dough"),
        ("One-stage mixing", "Two-stage mixing"),
        ("2D crumb imaging", "3D crumb imaging"),
        ("Text-to-image recipes", "Image-to-text recipes"),
        ("Fermentation", "Cold fermentation"),
    ],
)
def test_antonyms_and_hyponyms_are_not_merged(build_graph, first_name, second_name):
    assert not are_merged(build_graph([[first_name], [second_name]]))


def test_relative_name_under_two_parents_resolves_to_two_concepts(build_graph):
    graph = build_graph([["Crumb grading > Rule-based methods"], ["Oven scheduling > Rule-based methods"]])
    assert not are_merged(graph)


@pytest.mark.parametrize(
    "topic, name",
    [
        ("Bread Baking", "Bread baking techniques"),
        ("Text-to-Speech", "TTS models"),
        ("Text-to-Speech", "Text-to-speech synthesis"),
    ],
)
def test_topic_alias_resolves_to_root(build_graph, topic, name):
    graph = build_graph(
        [[name]], topic, ["A voice. On text-to-speech synthesis, or text-to-speech (TTS)."] * 3
    )
    assert get_labels(graph) == []


def test_suffix_common_to_two_papers_becomes_candidate(build_graph):
    assert "Fermentation" in get_labels(build_graph([["Cold fermentation"], ["Bulk fermentation"]]))
    assert "Fermentation" not in get_labels(build_graph([["Cold fermentation", "Bulk fermentation"]]))


def test_suffix_of_fixed_phrase_does_not_become_candidate(build_graph):
    labels = get_labels(build_graph([["Wheat shelf life"], ["Frozen shelf life"]]))
    assert "Shelf life" in labels and "Life" not in labels


def test_proposed_concept_is_relabeled_to_most_frequent_name_and_keeps_id(run_step):
    first = run_step([["Mitigating staling"]])
    second = run_step([["Mitigating staling"], *[["Staling mitigation"]] * 3], first)
    concept = second.taxonomy.concepts[first.taxonomy.find_concept_id("Mitigating staling")]
    assert concept.names == ("Staling mitigation", "Mitigating staling")
