import numpy as np
import pytest

from gist.assignment.result import PaperAssignments
from gist.boxes import clustering
from gist.boxes.geometry import NOVELTY_AXIS, compute_containment, find_contained_points
from gist.boxes.gradient_descent import (
    Examples,
    compute_cycle_gradients,
    compute_cycle_losses,
    compute_gate_loss,
)
from gist.boxes.networks import BoxModel
from gist.boxes.parents import score_parents
from gist.boxes.settings import TrainingSettings
from gist.boxes.voids import find_voids
from gist.integration.containment import find_better_parents, score_edges
from gist.numerics.mlp import Network
from gist.numerics.vectors import normalize_rows
from tests.boxes.topics import PARENTS, THEMES, embed, fit_topic

WITHOUT_A3 = {child: parent for child, parent in PARENTS.items() if child != "a3"}


def list_containing_boxes(result, paper):
    is_inside = find_contained_points(result.boxes, result.points.take([paper]).coordinates)[0]
    return {id for id, flag in zip(result.boxes.ids, is_inside, strict=True) if flag}


@pytest.mark.parametrize(("dimensions", "count"), [(2, 12), (3, 12), (24, 12), (24, 1), (64, 12)])
def test_paper_lies_in_boxes_of_its_concept_and_ancestors_only(dimensions, count):
    _, result = fit_topic(papers_per_theme=count, settings=TrainingSettings(dimensions=dimensions))
    assert result.points.coordinates.shape == (6 * count, dimensions)
    for paper in result.points.ids:
        assert list_containing_boxes(result, paper) == {"root", paper[0], paper[:2]}


def test_saved_model_reproduces_points_and_projects_unseen_papers_into_their_leaf():
    _, result = fit_topic()
    model = BoxModel.from_bytes(result.weights)
    assert model.project_points(embed("a1", 12, 0)) == pytest.approx(result.points.coordinates[:12], abs=1e-4)
    for theme in THEMES:
        row, unseen = result.boxes.rows[theme], model.project_points(embed(theme, 20, 7))
        assert (abs(unseen - result.boxes.centers[row]) <= result.boxes.offsets[row])[:, :2].all()


def test_fit_is_deterministic():
    assert fit_topic()[1].weights == fit_topic()[1].weights


def test_papers_of_missing_concept_form_best_void_in_its_parent():
    taxonomy, result = fit_topic(WITHOUT_A3, papers_per_theme=8)
    void = find_voids(taxonomy.children, result.boxes, result.points)[0]
    assert (void.parent, set(void.papers)) == ("a", {f"a3/{index}" for index in range(8)})
    coordinates = result.points.take(void.papers).coordinates
    assert (abs(coordinates - void.center) <= void.offset).all()
    children = result.boxes.take(["a1", "a2"])
    assert (abs(children.centers - void.center) > children.offsets + void.offset)[:, :2].any(axis=1).all()
    assert coordinates[:, NOVELTY_AXIS].min() > children.highs[:, NOVELTY_AXIS].max()
    decoded = BoxModel.from_bytes(result.weights).decode(np.array(void.center), np.array(void.offset))
    assert max(THEMES, key=lambda theme: embed(theme, 1, 0, noise=0)[0] @ decoded) == "a3"


def test_complete_taxonomy_has_no_void_outside_its_leaves():
    taxonomy, result = fit_topic()
    voids = find_voids(taxonomy.children, result.boxes, result.points)
    assert voids and all(void.parent in THEMES and len(void.papers) <= 6 for void in voids)


def test_new_concept_appears_in_its_void_and_other_leaves_stay():
    taxonomy, before = fit_topic(WITHOUT_A3, papers_per_theme=8)
    void = find_voids(taxonomy.children, before.boxes, before.points)[0]
    _, after = fit_topic(papers_per_theme=8, previous=before.weights)
    assert abs(after.boxes.take(["a3"]).centers[0] - void.center)[:2].max() < 1.5
    leaves = [theme for theme in THEMES if theme != "a3"]
    displacements = abs(after.boxes.take(leaves).centers - before.boxes.take(leaves).centers)
    assert displacements[:, :2].max() < 0.5 and np.median(displacements) < 0.2


def test_update_with_same_input_keeps_boxes_and_points():
    _, before = fit_topic(WITHOUT_A3)
    _, after = fit_topic(WITHOUT_A3, previous=before.weights, settings=TrainingSettings(coreset_fraction=0))
    leaves = [theme for theme in THEMES if theme != "a3"]
    assert after.boxes.take(leaves).centers == pytest.approx(before.boxes.take(leaves).centers, abs=0.02)
    assert after.points.coordinates[:12] == pytest.approx(before.points.coordinates[:12], abs=0.02)


def test_projected_concept_scores_highest_with_its_parent():
    _, result = fit_topic(WITHOUT_A3)
    center = BoxModel.from_bytes(result.weights).project_concept(embed("a3", 1, 1)[0], embed("a3", 5, 2))
    in_a, in_b = score_parents(result.boxes.take(["a", "b"]).centers, center)
    assert in_a > 0 > in_b


@pytest.mark.parametrize(
    ("parent", "priors", "threshold", "expected"),
    [
        ("b", {"a": 0.5, "b": 0.6}, 0.9, [("a", "a3")]),
        ("a", {"a": 0.5, "b": 0.6}, 0.9, []),
        ("b", {"a": 1e-6, "b": 0.9}, 0.9, []),
        ("b", {"b": 0.6}, 0.9, []),
        ("b", {"a": 0.5, "b": 0.6}, 1, []),
    ],
)
def test_concept_moves_to_likely_parent_whose_box_holds_its_papers(parent, priors, threshold, expected):
    taxonomy, result = fit_topic(PARENTS | {"a3": parent})
    assert compute_containment(result.boxes, result.boxes.rows[parent], result.boxes.rows["a3"]) > 0.999
    assert find_better_parents(taxonomy, result.boxes, result.points, {"a3": priors}, threshold) == expected


@pytest.mark.parametrize(
    "setting",
    [
        {"coreset_fraction": 0.1},
        {"lambda_nov": 20},
        {"lambda_vol": 5},
        {"negative_weight": 2},
        {"max_epochs": 1},
    ],
)
def test_each_training_setting_changes_the_update(setting):
    previous = fit_topic(WITHOUT_A3)[1].weights
    changed = fit_topic(previous=previous, settings=TrainingSettings(**setting))[1]
    assert changed.weights != fit_topic(previous=previous)[1].weights


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    embeddings, weights = normalize_rows(rng.normal(size=(6, 5))), rng.random(6)
    examples = Examples(embeddings, embeddings, np.array([0, 1, 2, -1, 0, 1]), *rng.normal(size=(2, 6, 5)))
    decoder = Network(*(array.astype(np.float64) for array in Network.create_random(5, 7, 5, 1, rng)))
    gate = rng.normal(0, 0.1, (3, 5))

    def compute_loss():
        return (
            weights @ compute_cycle_losses(decoder, examples) + compute_gate_loss(gate, examples, weights)[0]
        )

    gradients = (
        *compute_cycle_gradients(decoder, examples, weights),
        compute_gate_loss(gate, examples, weights)[1],
    )
    for parameter, gradient in zip((*decoder, gate), gradients, strict=True):
        loss, change = compute_loss(), rng.normal(0, 1e-7, parameter.shape)
        parameter += change
        assert compute_loss() - loss == pytest.approx((gradient * change).sum(), rel=1e-3)


def test_clusters_partition_more_points_than_one_linkage_takes(monkeypatch):
    monkeypatch.setattr(clustering, "_MAX_LINKAGE_SIZE", 20)
    coordinates = np.random.default_rng(0).normal(size=(90, 3)) + np.repeat([[0], [50], [100]], 30, axis=0)
    clusters = list(clustering.cluster_points(coordinates, 10, lambda rows: np.ptp(rows // 30) == 0))
    assert sorted(np.concatenate(clusters)) == list(range(90))
    assert max(map(len, clusters)) <= 10 and len(clusters) < 30
    assert all(np.ptp(coordinates[rows]) < 10 for rows in clusters)


@pytest.mark.parametrize(("filed_under", "expected"), [("a1", 1), ("a3", 11 / 12), ("b1", 1)])
def test_edge_score_is_fraction_of_childs_papers_in_parents_box(filed_under, expected):
    taxonomy, result = fit_topic()
    concepts = [paper[:2] for paper in result.points.ids]
    concepts[24] = "a1"
    concepts[-1] = filed_under
    probabilities = np.equal.outer(concepts, list(taxonomy.depths)).astype(np.float32)
    assignments = PaperAssignments(taxonomy, result.points.ids, probabilities, probabilities.any(axis=1))
    scored = score_edges(taxonomy, result.boxes, result.points, assignments)
    assert scored.links["a", "a3"].score == pytest.approx(expected, abs=1e-4)
