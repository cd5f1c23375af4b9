"""Training of the word-box model, from scratch or from the previous step's model (§3.2, §3.3.2)."""

import time
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gist.boxes import coreset
from gist.boxes.axes import fit_axes
from gist.boxes.cells import PaperGroup, build_cells
from gist.boxes.construction import arrange_layout, compute_offsets, initialize_head
from gist.boxes.geometry import FIRST_SEMANTIC_AXIS, LAYOUT_AXIS_COUNT, Boxes, Points
from gist.boxes.gradient_descent import Examples, compute_cycle_losses, train_networks
from gist.boxes.hierarchy import build_hierarchy
from gist.boxes.networks import BoxModel, compute_box_features, decode_linearly
from gist.boxes.settings import TrainingSettings
from gist.numerics.arrays import Flags, Rows, Scores, Vectors
from gist.numerics.mlp import Network
from gist.taxonomy.model import Link

_DECODER_HIDDEN_SIZE = 64
_MIN_SEMANTIC_AXIS_COUNT = 2  # the layout head needs them even if `dimensions` has no room for them
_MAX_NOVELTY_REFERENCES = 256  # new examples with which the coreset compares the old ones


@dataclass(frozen=True, eq=False)
class TrainingPapers:
    ids: tuple[str, ...]
    vectors: Vectors  # (papers, width) unit rows, from the encoder of the names
    scores: Scores  # (papers, concepts) the probability of each assignment, and 0 for other pairs
    groups: Sequence[PaperGroup] = ()  # disjoint; any other paper belongs in its best-scored concept's box


@dataclass(frozen=True)
class FitResult:
    boxes: Boxes
    points: Points
    weights: bytes  # a serialised BoxModel
    metrics: Mapping[str, float]


def fit(
    words: Vectors,
    ids: Sequence[str],
    edges: Mapping[Link, float],
    forbidden: Collection[Link] = (),
    previous: bytes | None = None,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    papers: TrainingPapers | None = None,
) -> FitResult:
    """Train a box for each of `ids`, whose unit embeddings are the rows of `words`, and project `papers`.

    `edges` maps every current (parent, child) pair, including old ones, to a positive weight. A child is
    contained in its highest-weight parent that is not `forbidden`, and in parents that tie with it.
    """
    start_time, rng = time.thread_time(), np.random.default_rng(seed)
    settings, words = settings or TrainingSettings(), words.astype(np.float32)
    papers = papers or TrainingPapers((), words[:0], np.zeros((0, len(ids)), np.float32))
    previous_model = _load_compatible_model(previous, words.shape[1], settings)
    hierarchy = build_hierarchy(ids, edges, forbidden)

    axis_count = max(settings.dimensions - FIRST_SEMANTIC_AXIS, _MIN_SEMANTIC_AXIS_COUNT)
    axes, prototypes = fit_axes(
        hierarchy,
        words,
        papers.vectors,
        papers.scores,
        axis_count,
        previous_model.axes if previous_model else None,
    )
    centered_names, centered_papers = axes.center_names(words), axes.center_papers(papers.vectors)
    centers, coordinates = axes.project(prototypes), axes.project(centered_papers)
    cells = build_cells(hierarchy, papers.scores, coordinates, papers.groups)
    offsets = compute_offsets(
        hierarchy, cells, centers, axes.project(centered_names), coordinates, settings.lambda_vol
    )
    rectangles, cell_rectangles = arrange_layout(
        hierarchy,
        cells,
        words,
        papers.vectors,
        centers,
        coordinates,
        previous_model,
        2 * settings.negative_weight,
    )
    boxes = Boxes(
        hierarchy.ids,
        np.hstack([rectangles.centers, centers], dtype=np.float32)[:, : settings.dimensions],
        np.hstack([rectangles.offsets, offsets], dtype=np.float32)[:, : settings.dimensions],
    )
    # An example is a name with its parent, or a paper with the concept that holds it.
    owners = np.append(hierarchy.primary_parents, cells.concepts[cells.paper_cells])
    model = BoxModel(
        axes,
        initialize_head(
            cells, cell_rectangles, prototypes, centers, centered_papers, coordinates, previous_model
        ),
        previous_model.to_word
        if previous_model
        else _create_decoder(settings.dimensions, words.shape[1], rng),
        boxes,
        np.array(hierarchy.primary_parents),
        _hash_examples([*ids, *papers.ids], [ids[row] if row >= 0 else "" for row in owners]),
    )

    leaves = [row for row, children in enumerate(hierarchy.children) if not children]
    name_cells = np.full(len(ids), -1)
    name_cells[leaves] = np.arange(len(leaves))
    examples = _build_examples(model, words, papers.vectors, name_cells, cells.paper_cells)
    is_old = np.isin(model.example_keys, previous_model.example_keys if previous_model else [])
    sampler = _build_replay_sampler(model, examples, owners, is_old, settings, rng)
    metrics = train_networks(model.head.gate, model.to_word, examples, sampler, settings.max_epochs, rng)
    weights = model.to_bytes()
    points = Points(papers.ids, BoxModel.from_bytes(weights).project_points(papers.vectors))
    metrics |= {
        "examples": len(is_old),
        "new_examples": len(sampler.new_rows),
        "coreset_examples": sampler.coreset_size,
        "training_seconds": time.thread_time() - start_time,
    }
    return FitResult(boxes, points, weights, metrics)


def _load_compatible_model(
    previous: bytes | None, embedding_size: int, settings: TrainingSettings
) -> BoxModel | None:
    if previous and settings.mode == "incremental":
        model = BoxModel.from_bytes(previous)
        if (len(model.axes.paper_mean), model.boxes.centers.shape[1]) == (
            embedding_size,
            settings.dimensions,
        ):
            return model
    return None


def _create_decoder(dimensions: int, embedding_size: int, rng: np.random.Generator) -> Network:
    """Return a network whose output is zero, so that decoding starts from the linear solution."""
    network = Network.create_random(
        dimensions + 1, _DECODER_HIDDEN_SIZE, embedding_size, 0.3 / np.sqrt(dimensions), rng
    )
    return network._replace(output=np.zeros_like(network.output))


def _hash_examples(ids: Sequence[str], owners: Sequence[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(repr(pair).encode()) for pair in zip(ids, owners, strict=True)], np.uint32)


def _build_examples(
    model: BoxModel, names: Vectors, papers: Vectors, name_cells: Rows, paper_cells: Rows
) -> Examples:
    centered_papers = model.axes.center_papers(papers)
    coordinates = model.project_points(papers)
    coordinates[:, :LAYOUT_AXIS_COUNT] = model.head.centers[paper_cells]
    centers = np.vstack([model.boxes.centers, coordinates])
    offsets = np.vstack([model.boxes.offsets, np.zeros_like(coordinates)])
    return Examples(
        np.vstack([names, papers]),
        np.vstack([model.axes.center_names(names), centered_papers]),
        np.append(name_cells, paper_cells),
        compute_box_features(centers, offsets),
        decode_linearly(model.axes, centers),
    )


def _build_replay_sampler(
    model: BoxModel,
    examples: Examples,
    owners: Rows,
    is_old: Flags,
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> coreset.ReplaySampler:
    old_rows, new_rows, probabilities = np.flatnonzero(is_old), np.flatnonzero(~is_old), np.empty(0)
    if len(old_rows):
        cycle_losses = compute_cycle_losses(model.to_word, examples.take(old_rows))
        pairs = np.column_stack([owners.clip(min=0), np.arange(len(owners))])
        references = rng.permutation(new_rows)[:_MAX_NOVELTY_REFERENCES]
        novelties = coreset.compute_novelty(examples.embeddings, pairs[old_rows], pairs[references])
        # The lower bound on the loss limits the importance weight of a low-loss example.
        losses = cycle_losses + cycle_losses.mean() + 1e-6
        probabilities = coreset.compute_sampling_distribution(losses, novelties, settings.lambda_nov)
    return coreset.ReplaySampler(new_rows, old_rows, probabilities, settings.coreset_fraction)
