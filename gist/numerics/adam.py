"""The Adam optimizer for NumPy arrays."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_EPSILON = 1e-4


class Adam:
    """Updates `weights` in place, with beta1 = 0.9, beta2 = 0.999 and bias correction."""

    def __init__(self, weights: Mapping[str, NDArray[np.float32]]) -> None:
        self._weights = weights
        self._moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in weights.items()}
        self._step_count = 0

    def apply_gradients(self, gradients: Mapping[str, NDArray[np.float32]], learning_rate: float) -> None:
        self._step_count += 1
        mean_correction, square_correction = 1 - 0.9**self._step_count, 1 - 0.999**self._step_count
        for name, (mean, square) in self._moments.items():
            weight, gradient = self._weights[name], gradients[name]
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weight -= (
                learning_rate * mean / mean_correction / (np.sqrt(square / square_correction) + _EPSILON)
            )
