"""A perceptron with one hidden layer, for NumPy arrays or torch tensors."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]
Activation = Callable[[Any], Any]
TensorKeys = tuple[str, str, str, str]  # one for each field of `Network`, in order


def relu(values: Any) -> Any:
    return values.clip(min=0)


class Network(NamedTuple):
    """The weights. An ensemble is one network with the hidden units of all its members."""

    hidden: Any  # (inputs, units)
    hidden_bias: Any
    output: Any  # (units, outputs)
    output_bias: Any

    @classmethod
    def create_random(
        cls, input_count: int, unit_count: int, output_count: int, hidden_std: float, rng: np.random.Generator
    ) -> Network:
        """Draw normal weights, those of the hidden layer with standard deviation `hidden_std`."""
        hidden = rng.normal(0, hidden_std, (input_count, unit_count))
        output = rng.normal(0, 0.5 / np.sqrt(unit_count), (unit_count, output_count))
        arrays = (hidden, np.zeros(unit_count), output, np.zeros(output_count))
        return cls(*(array.astype(np.float32) for array in arrays))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray], prefix: str, keys: TensorKeys) -> Network:
        """Read the float32 weights from `tensors`, where each is named PREFIX.KEY."""
        return cls(*(tensors[f"{prefix}.{key}"].astype(np.float32) for key in keys))

    def to_tensors(self, prefix: str, keys: TensorKeys) -> dict[str, NDArray[np.float16]]:
        """Return the weights in half precision, each named PREFIX.KEY."""
        return {
            f"{prefix}.{key}": np.ascontiguousarray(array, dtype=np.float16)
            for key, array in zip(keys, self, strict=True)
        }

    def compute_hidden(self, inputs: Any, activation: Activation = relu) -> Any:
        return activation(inputs @ self.hidden + self.hidden_bias)

    def __call__(self, inputs: Any, activation: Activation = relu) -> Any:
        """Map (..., inputs) to (..., outputs) logits."""
        return self.compute_hidden(inputs, activation) @ self.output + self.output_bias
