import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cosine
from scipy.special import softmax

from gist.boxes.coreset import compute_novelty, compute_sampling_distribution, draw_coreset


def test_novelty_is_cosine_distance_to_nearest_new_edge():
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(9, 5))
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    old_edges, new_edges = rng.integers(9, size=(6, 2)), rng.integers(9, size=(4, 2))
    expected = [
        min(cosine(embeddings[edge].ravel(), embeddings[other].ravel()) for other in new_edges)
        for edge in old_edges
    ]
    assert compute_novelty(embeddings, old_edges, new_edges) == pytest.approx(expected)


@pytest.mark.parametrize("lambda_nov", [0, 0.2, 3])
def test_sampling_distribution_maximizes_equation_3(lambda_nov):
    losses, novelties = np.random.default_rng(1).uniform(0.1, 1, (2, 6))

    def compute_objective(logits):
        probabilities = softmax(logits)
        return (
            probabilities @ np.log(probabilities / (losses / losses.sum()))
            - lambda_nov * probabilities @ novelties
        )

    expected = softmax(minimize(compute_objective, np.zeros(6), tol=1e-10).x)
    assert compute_sampling_distribution(losses, novelties, lambda_nov) == pytest.approx(expected, abs=1e-4)


def test_weighted_coreset_estimates_mean_loss_despite_oversampling_high_losses():
    rng = np.random.default_rng(2)
    losses = rng.uniform(0.1, 1, 400)
    probabilities = compute_sampling_distribution(losses, rng.random(400), 0.2)
    draws = [draw_coreset(probabilities, 100, rng) for _ in range(300)]
    weighted_mean = np.mean([weights @ losses[edges] for edges, weights in draws])
    assert weighted_mean == pytest.approx(losses.mean(), rel=0.02)
    assert np.mean([losses[edges].mean() for edges, _ in draws]) > 1.15 * losses.mean()
    assert all(len(edges) <= 100 for edges, _ in draws)
