"""The ranker without an LLM."""

import numpy as np
import pytest

from benchmarks import expansion
from benchmarks.placement import get_ranking, score_rankings
from benchmarks.training.placement import load_sources
from gist import GistError
from gist.embeddings.cache import CachingEncoder
from gist.interchange.reading import read_taxonomy
from gist.placement import placer as placer_module
from gist.placement.lexical_features import extract_genus, find_head_word
from gist.placement.network import Examples, TrainingConfig, compute_gradients, compute_logits
from gist.placement.paths import compute_wu_palmer, verbalize_euler_path
from gist.placement.placer import Placer
from gist.placement.values import Term
from gist.project.placement import place_in_file
from gist.taxonomy.model import Concept, Edge, Taxonomy
from gist.text.keys import make_name_key


@pytest.fixture(scope="module")
def placer(animals, encoder):
    return Placer(read_taxonomy(animals), CachingEncoder(encoder))


@pytest.mark.parametrize(
    ("term", "path", "reason"),
    [
        (Term("snowy owl"), ("animal", "bird", "owl"), "Its name is a part"),
        (Term("zander", "A fish of lakes and slow rivers."), ("animal", "fish"), "definition names it"),
        (Term("fox"), ("animal", "mammal"), "“wolf”"),
    ],
)
def test_name_definition_and_sibling_features_each_identify_parent(placer, term, path, reason):
    (suggestion,) = placer.suggest_parents([term], 100)
    assert suggestion.parents[0].path == path
    assert reason in " ".join(suggestion.parents[0].reasons)
    probabilities = [parent.score for parent in suggestion.parents]
    assert len(probabilities) == len(placer.taxonomy.concepts)
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1, abs=0.002)


def test_ranking_is_deterministic_and_independent_of_batch(placer, animals):
    assert (
        place_in_file(animals, ["fox", "herring", "wasp"])[1]
        == placer.suggest_parents([Term("herring")], 5)[0]
    )


def test_existing_term_is_flagged_and_its_subtree_excluded(placer):
    (suggestion,) = placer.suggest_parents([Term("Owl")], 100)
    assert suggestion.note == "Already in the taxonomy: animal > bird > owl."
    assert not any("owl" in parent.path for parent in suggestion.parents)


def test_synthetic_root_is_not_suggested(tmp_path):
    (path := tmp_path / "forest.tsv").write_text("bird\towl\nvehicle\tbus\n")
    (suggestion,) = place_in_file(path, "lorry", count=9)
    assert suggestion.parents[0].path == ("vehicle",)
    assert {parent.label for parent in suggestion.parents} == {"bird", "owl", "vehicle", "bus"}


@pytest.mark.parametrize("label", ["owl", "猫", "C++", "of the", "x" * 200])
def test_root_only_taxonomy_accepts_any_term(encoder, label):
    (suggestion,) = Placer(Taxonomy.create_empty("Animals"), encoder).suggest_parents([Term(label, "(…)")], 5)
    assert [(parent.label, parent.score) for parent in suggestion.parents] == [("Animals", 1.0)]


def test_oversized_taxonomy_is_rejected_before_encoding(placer, monkeypatch):
    monkeypatch.setattr(placer_module, "MAX_CONCEPTS", 10)
    with pytest.raises(GistError, match="has 20 concepts; placement takes 10"):
        Placer(placer.taxonomy, encoder=None)


def test_euler_path_visits_ancestors_siblings_and_children(tmp_path):
    (path := tmp_path / "small.tsv").write_text("animal\tbird\nanimal\tfish\nbird\towl\n")
    taxonomy = read_taxonomy(path)
    assert verbalize_euler_path(taxonomy, taxonomy.find_concept_id("bird")) == (
        "animal is parent of fish is child of animal is parent of bird is parent of owl is child of bird"
    )
    assert (
        compute_wu_palmer(taxonomy, taxonomy.find_concept_id("owl"), taxonomy.find_concept_id("fish"))
        == 2 / 5
    )


def test_head_word_and_genus_are_extracted():
    assert [find_head_word("arid zones"), find_head_word("storage of waste (EU)")] == ["zone", "storage"]
    assert extract_genus(Term("lynx", "A lynx is a kind of wild cat that hunts hares.")) == "wild cat"


def test_gradients_match_finite_differences():
    rng, training = np.random.default_rng(0), TrainingConfig(step_count=1, learning_rate=0, weight_decay=0)
    shapes = {"linear": 3, "hidden": (3, 2), "bias": 2, "output": 2, "metric": 4}
    weights = {name: rng.normal(0, 0.3, shape) for name, shape in shapes.items()}
    examples = Examples(rng.normal(size=(5, 6, 3)), rng.random((5, 6, 4)) / 2, rng.random((5, 6)))

    def compute_loss(weights):
        logits = compute_logits(weights, examples.features, examples.path_differences)
        margin_loss = np.log(np.exp(logits + training.margin * examples.margins).sum(axis=1)) - logits[:, 0]
        distances = examples.path_differences @ (1 + weights["metric"])
        dual_path_loss = distances[:, 0] + np.maximum(0, 1 - distances[:, 1:]).mean(axis=1)
        return (margin_loss + training.dual_path * dual_path_loss).mean()

    for name, gradient in compute_gradients(weights, examples, training).items():
        perturbation = rng.normal(0, 1e-6, gradient.shape)
        change = compute_loss(weights | {name: weights[name] + perturbation}) - compute_loss(weights)
        assert change == pytest.approx((gradient * perturbation).sum(), rel=1e-3)


def test_training_data_excludes_test_terms(shared_data):
    test_keys = {
        make_name_key(term.label)
        for name in expansion.DATA_SETS
        for term, _ in expansion.load_test_terms(shared_data, name)
    }
    training_taxonomies = [taxonomy for group in load_sources(shared_data).values() for taxonomy in group]
    assert len(test_keys) > 300
    assert not test_keys & {
        make_name_key(c.label) for taxonomy in training_taxonomies for c in taxonomy.concepts.values()
    }


def test_ranker_meets_accuracy_threshold_on_environment_dataset(shared_data, encoder):
    taxonomy, encoder = expansion.load_seed_taxonomy(shared_data, "environment"), CachingEncoder(encoder)
    terms, labels = zip(*expansion.load_test_terms(shared_data, "environment"), strict=True)
    rankings = [*map(get_ranking, Placer(taxonomy, encoder).suggest_parents(terms, 10))]
    accuracy, hits, _ = np.mean(score_rankings(taxonomy, rankings, labels), axis=0)
    assert accuracy >= 0.57  # one term is 0.02, and int8 arithmetic differs between processors
    assert hits >= 0.82


def test_unassigned_leaves_do_not_bias_terms_towards_root(encoder):
    labels = ["Camera traps", "Acoustic monitoring", "Citizen science", "Remote sensing", "Scat genotyping"]
    concepts = [Concept("root", "Wildlife monitoring"), *(Concept(label, label) for label in labels)]
    odds = {}
    for origin in ("attested", "imported"):
        taxonomy = Taxonomy.from_concepts(concepts, (Edge("root", label, origin) for label in labels))
        (suggestion,) = Placer(taxonomy, CachingEncoder(encoder)).suggest_parents([Term("Trail cameras")], 6)
        (probability,) = (parent.score for parent in suggestion.parents if parent.id == "root")
        odds[origin] = probability / (1 - probability)
    assert odds["imported"] / odds["attested"] == pytest.approx(1 + len(labels), rel=0.02)
