"""The word-to-box and box-to-word networks (§3.2.1) and their serialisation."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from gist.boxes.axes import SEMANTIC_SCALE, Axes, compute_prototypes
from gist.boxes.geometry import FIRST_SEMANTIC_AXIS, LAYOUT_AXIS_COUNT, Boxes
from gist.numerics.arrays import Floats, Rows, Vectors
from gist.numerics.mlp import Network
from gist.numerics.vectors import normalize_rows

_CELL_FILL = 0.9  # the fraction of a cell's half-width that its points can reach
_LAYOUT_SCALE = 8.0  # the decoder sees asinh(coordinate / _LAYOUT_SCALE), which suits any taxonomy size
_DECODED_LENGTH = 0.5  # the typical distance of an embedding from the topic's mean
_NETWORK_KEYS = ("hidden", "hidden_bias", "output", "output_bias")


class LayoutHead(NamedTuple):
    """A mixture of experts with top-1 gating: the gate selects a cell, whose map gives a position in it."""

    gate: Vectors  # (cells, width)
    concepts: Rows  # (cells,) rows of the model's boxes
    centers: Vectors  # (cells, 2)
    offsets: Vectors  # (cells, 2)
    maps: Vectors  # (cells, k + 1, 2) affine maps of the semantic coordinates

    def project(self, centered: Vectors, semantic_coordinates: Vectors) -> Vectors:
        cells = (centered @ self.gate.T).argmax(axis=1)
        local = np.einsum("nk,nkj->nj", semantic_coordinates, self.maps[cells, :-1]) + self.maps[cells, -1]
        return self.centers[cells] + _CELL_FILL * self.offsets[cells] * np.tanh(0.8 * local)


@dataclass(frozen=True, eq=False)
class BoxModel:
    axes: Axes
    head: LayoutHead
    to_word: Network  # predicts what `decode_linearly` misses
    boxes: Boxes
    primary_parents: Rows  # (concepts,) rows of `boxes`, or -1
    example_keys: NDArray[np.uint32]  # hashes of the training examples; the coreset is drawn from these

    def project_points(self, embeddings: Vectors) -> Vectors:
        """Apply Φ_W2B to the (n, width) unit `embeddings` of papers, and return (n, d) coordinates."""
        return self._project(self.axes.center_papers(embeddings))

    def project_concept(self, name: Vectors, papers: Vectors) -> Vectors:
        """Return the (d,) centre of a new leaf, from the embeddings of its `name` and of any `papers`."""
        paper_sum = self.axes.center_papers(papers).sum(axis=0)
        return self._project(compute_prototypes(self.axes.center_names(name), paper_sum)[None])[0]

    def project_names(self, embeddings: Vectors) -> Vectors:
        """Apply Φ_W2B to the (n, width) unit `embeddings` of names, and return (n, d) coordinates."""
        return self._project(self.axes.center_names(embeddings))

    def decode(self, centers: Vectors | Floats, offsets: Vectors | Floats) -> Vectors:
        """Apply Φ_B2W to (..., d) boxes and return (..., width) unit vectors. A point has zero `offsets`."""
        return normalize_rows(
            decode_linearly(self.axes, centers) + self.to_word(compute_box_features(centers, offsets))
        )

    def to_bytes(self) -> bytes:
        """Serialise to safetensors: the gate and the decoder in half precision, the rest in full."""
        arrays: dict[str, np.ndarray] = {
            **{f"axes.{name}": array for name, array in self.axes._asdict().items()},
            **{f"head.{name}": array for name, array in self.head._asdict().items()},
            "head.gate": self.head.gate.astype(np.float16),
            **self.to_word.to_tensors("to_word", _NETWORK_KEYS),
            "ids": np.frombuffer(json.dumps(self.boxes.ids).encode(), dtype=np.uint8),
            "centers": self.boxes.centers,
            "offsets": self.boxes.offsets,
            "primary_parents": self.primary_parents,
            "example_keys": self.example_keys,
        }
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})

    @classmethod
    def from_bytes(cls, weights: bytes) -> BoxModel:
        arrays = load(weights)
        arrays["head.gate"] = arrays["head.gate"].astype(np.float32)
        return cls(
            Axes(*(arrays[f"axes.{name}"] for name in Axes._fields)),
            LayoutHead(*(arrays[f"head.{name}"] for name in LayoutHead._fields)),
            Network.from_tensors(arrays, "to_word", _NETWORK_KEYS),
            Boxes(tuple(json.loads(arrays["ids"].tobytes())), arrays["centers"], arrays["offsets"]),
            arrays["primary_parents"],
            arrays["example_keys"],
        )

    def _project(self, centered: Vectors) -> Vectors:
        linear = self.axes.project(centered)
        coordinates = np.hstack([self.head.project(centered, linear[:, 1:]), linear], dtype=np.float32)
        return coordinates[:, : self.boxes.centers.shape[1]]


def decode_linearly(axes: Axes, centers: Vectors | Floats) -> Vectors:
    semantic = centers[..., FIRST_SEMANTIC_AXIS:].astype(np.float32)
    directions = axes.directions[:, : semantic.shape[-1]]
    return axes.paper_mean + _DECODED_LENGTH / SEMANTIC_SCALE * semantic @ directions.T


def compute_box_features(centers: Vectors | Floats, offsets: Vectors | Floats) -> Vectors:
    """Return the decoder's input, shape (..., d + 1): the centre, and the box's size on the layout axes."""
    layout = np.arcsinh(centers[..., :LAYOUT_AXIS_COUNT] / _LAYOUT_SCALE)
    size = np.log1p(offsets[..., :LAYOUT_AXIS_COUNT]).sum(axis=-1, keepdims=True)
    return np.concatenate([layout, centers[..., LAYOUT_AXIS_COUNT:], size], axis=-1, dtype=np.float32)
