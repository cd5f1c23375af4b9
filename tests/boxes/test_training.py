import networkx as nx
import numpy as np
import pytest

from gist.boxes.geometry import compute_containment, find_contained_pairs
from gist.boxes.networks import BoxModel
from gist.boxes.settings import TrainingSettings
from gist.boxes.training import fit
from gist.interchange.reading import read_taxonomy


def make_embeddings(count, seed=0):
    embeddings = np.random.default_rng(seed).normal(size=(count, 48)).astype(np.float32)
    return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)


def make_random_tree(count, seed):
    rng = np.random.default_rng(seed)
    return {(f"c{rng.integers(max(1, child // 2))}", f"c{child}"): 1.0 for child in range(1, count)}


def fit_edges(edges, **options):
    ids = list(dict.fromkeys(concept for link in edges for concept in link))
    return fit(make_embeddings(len(ids)), ids, edges, **options)


def extract_edges(boxes):
    outer, inner, _ = find_contained_pairs(boxes, 0.9)
    pairs = [(boxes.ids[parent], boxes.ids[child]) for parent, child in zip(outer, inner, strict=True)]
    return set(nx.transitive_reduction(nx.DiGraph(pairs)).edges)


def parse_edges(text):
    """Parse 'ab:2 bc' as a → b with weight 2, and b → c with weight 1."""
    return {(edge[0], edge[1]): float(edge[3:] or 1) for edge in text.split()}


@pytest.mark.parametrize("seed", range(3))
def test_incremental_fit_recovers_tree_after_growth_and_restructuring(seed):
    previous = None
    for edges in (make_random_tree(20, seed), make_random_tree(60, seed), make_random_tree(50, seed + 9)):
        result = fit_edges(edges, previous=previous, seed=seed)
        assert extract_edges(result.boxes) == set(edges)
        assert result.boxes.offsets[:, :2].min() > 0.99
        previous = result.weights


def test_fit_recovers_survey_trees(shared_data, encoder):
    for path in sorted((shared_data / "surveys").glob("*.json")):
        tree = read_taxonomy(path)
        embeddings = encoder.encode([concept.label for concept in tree.concepts.values()])
        assert extract_edges(
            fit(embeddings, list(tree.concepts), dict.fromkeys(tree.links, 1.0)).boxes
        ) == set(tree.links)


def test_fit_recovers_tree_with_identical_embeddings():
    edges = make_random_tree(30, 0)
    embeddings = np.repeat(make_embeddings(1), 30, axis=0)
    assert extract_edges(fit(embeddings, [f"c{n}" for n in range(30)], edges).boxes) == set(edges)


def test_fit_recovers_tree_of_depth_40():
    edges = {(f"c{n}", f"{kind}{n + 1}"): 1.0 for n in range(40) for kind in "cd"}
    assert extract_edges(fit_edges(edges).boxes) == set(edges)


def test_multi_parent_dag_is_recovered_with_few_extra_edges():
    graph = nx.DiGraph(list(make_random_tree(80, 0)) + list(make_random_tree(80, 1))[::10])
    actual = extract_edges(fit_edges(dict.fromkeys(graph.edges, 1.0)).boxes)
    expected = set(nx.transitive_reduction(graph).edges)
    assert expected <= actual and len(actual - expected) < 0.05 * len(expected)


def test_every_child_is_contained_in_large_multi_parent_dag():
    edges = make_random_tree(400, 0) | dict.fromkeys(list(make_random_tree(400, 1))[::12], 1.0)
    boxes = fit_edges(edges, settings=TrainingSettings(max_epochs=80)).boxes
    assert (
        min(compute_containment(boxes, boxes.rows[parent], boxes.rows[child]) for parent, child in edges)
        > 0.999
    )


@pytest.mark.parametrize(
    ("input_edges", "expected"),
    [
        ("ra rb ax:5 bx:1", "ra rb ax"),
        ("ra rb ax:1 bx:5", "ra rb bx"),
        ("ra rb ax:2 bx:2", "ra rb ax bx"),
        ("ra:3 rb:3 ab:4 ba:1", "ra ab"),
        ("ra rx:5 ax", "ra ax"),
        ("ra aa", "ra"),
    ],
)
def test_conflicting_edges_are_resolved_by_weight(input_edges, expected):
    assert extract_edges(fit_edges(parse_edges(input_edges)).boxes) == set(parse_edges(expected))


def test_forbidden_edge_is_removed_regardless_of_weight():
    edges = parse_edges("ra rb ax:9 bx:1")
    before = fit_edges(edges)
    after = fit_edges(edges, forbidden={("a", "x")}, previous=before.weights)
    assert ("a", "x") in extract_edges(before.boxes)
    assert extract_edges(after.boxes) == set(parse_edges("ra rb bx"))


def test_incremental_fit_needs_fewer_epochs_and_preserves_existing_centers():
    before = fit_edges(make_random_tree(60, 0))
    update = fit_edges(make_random_tree(63, 0), previous=before.weights)
    scratch = fit_edges(
        make_random_tree(63, 0), previous=before.weights, settings=TrainingSettings(mode="scratch")
    )
    assert (update.metrics["new_examples"], scratch.metrics["new_examples"]) == (3, 63)
    assert 0 < update.metrics["coreset_examples"] < 60
    assert update.metrics["epochs"] < 0.7 * scratch.metrics["epochs"]
    displacements = abs(update.boxes.take(before.boxes.ids).centers - before.boxes.centers)
    assert np.median(displacements) < 0.01 * before.boxes.offsets.max()


def test_deserialized_model_decodes_boxes_to_their_embeddings():
    result = fit_edges(make_random_tree(30, 0))
    decoded = BoxModel.from_bytes(result.weights).decode(result.boxes.centers, result.boxes.offsets)
    assert ((decoded @ make_embeddings(30).T).argmax(axis=1) == np.arange(30)).mean() >= 0.9


def test_fit_accepts_single_root_and_replaces_model_with_different_dimensions():
    previous = fit(make_embeddings(1), ["r"], {}).weights
    result = fit_edges(parse_edges("ra"), previous=previous, settings=TrainingSettings(dimensions=2))
    assert result.boxes.centers.shape == (2, 2)


@pytest.mark.parametrize("edges", [make_random_tree(80, 0), {("r", f"c{n}"): 1.0 for n in range(300)}])
def test_siblings_are_disjoint_on_layout_axes_after_each_update(edges):
    previous = None
    for count in (len(edges) // 2, len(edges)):
        links = list(edges)[:count]
        result = fit_edges(
            dict.fromkeys(links, 1.0), previous=previous, settings=TrainingSettings(max_epochs=1)
        )
        parents, children = zip(*links, strict=True)
        boxes, previous = result.boxes.take(children), result.weights
        overlaps = ((boxes.lows[:, None] < boxes.highs) & (boxes.lows < boxes.highs[:, None]))[..., :2].all(
            axis=2
        )
        assert (overlaps & np.equal.outer(parents, parents)).sum() == count
