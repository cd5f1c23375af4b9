"""The boxes and the initial layout head, from the concepts' centres and their papers' coordinates."""

import numpy as np
from numpy.typing import NDArray

from gist.boxes.cells import Cells, fit_cell_map
from gist.boxes.geometry import LAYOUT_AXIS_COUNT, MARGIN, Boxes
from gist.boxes.hierarchy import Hierarchy
from gist.boxes.layout import LayoutNode, arrange_nodes
from gist.boxes.networks import BoxModel, LayoutHead
from gist.numerics.arrays import Floats, Vectors
from gist.numerics.vectors import normalize_rows

_CLUSTER_SCALE = 0.7  # the half-width of a cluster's cell, relative to that of a leaf with as many papers
_PRIOR_VARIANCE, _PRIOR_COUNT = 0.25, 5  # the spread that is assumed before any paper
_PADDING = 0.02
_LAYOUT = slice(LAYOUT_AXIS_COUNT)


def compute_offsets(
    hierarchy: Hierarchy, cells: Cells, centers: Vectors, names: Vectors, papers: Vectors, lambda_vol: float
) -> Vectors:
    """Return the half-widths at which boxes at `centers` hold their names, papers and children.

    The arrays are results of `Axes.project`. No half-width is less than `lambda_vol` times the pooled
    standard deviation of papers around their boxes' centres.
    """
    owners = cells.concepts[cells.paper_cells]
    deviations = np.abs(papers - centers[owners])
    variances = (np.square(deviations).sum(axis=0) + _PRIOR_COUNT * _PRIOR_VARIANCE) / (
        len(papers) + _PRIOR_COUNT
    )
    offsets = np.maximum(np.abs(names - centers), lambda_vol * np.sqrt(variances))
    np.maximum.at(offsets, owners, deviations)
    for row in reversed(hierarchy.order):
        children = list(hierarchy.children[row])
        extents = np.abs(centers[children] - centers[row]) + offsets[children]
        offsets[row] = np.maximum(offsets[row], extents.max(axis=0, initial=0)) + _PADDING
    return offsets


def arrange_layout(
    hierarchy: Hierarchy,
    cells: Cells,
    names: Vectors,
    papers: Vectors,
    centers: Vectors,
    paper_coordinates: Vectors,
    previous: BoxModel | None,
    gap: float,
) -> tuple[Boxes, Boxes]:
    """Return the rectangles of the concepts and of the cells. `names` and `papers` are embeddings.

    A concept of `previous` keeps its position. A new one starts where `previous` projects its papers, or its
    name if it has none, so a concept that fills a void appears in that void.
    """
    cell_papers = cells.list_papers()
    half_widths = np.clip([(len(rows) / 8) ** 0.25 for rows in cell_papers], 1, 2.5)
    leaf_count = sum(not children for children in hierarchy.children)
    leaf_cells = {row: cell for cell, row in enumerate(cells.concepts[:leaf_count].tolist())}
    paper_positions = previous.project_points(papers)[:, _LAYOUT] if previous else None
    cell_positions = [
        _find_medoid(paper_positions[rows]) if paper_positions is not None and len(rows) else None
        for rows in cell_papers
    ]
    positions, previous_offsets = _find_previous_rectangles(
        hierarchy, names, {row: cell_positions[cell] for row, cell in leaf_cells.items()}, previous
    )
    indexes = {-1: -1} | {row: index for index, row in enumerate(hierarchy.order)}
    nodes = [
        LayoutNode(
            indexes[hierarchy.primary_parents[row]],
            half_widths[leaf_cells[row]] if row in leaf_cells else 1,
            centers[row],
            positions.get(row),
            previous_offsets.get(row),
        )
        for row in hierarchy.order
    ]
    nodes += (
        LayoutNode(
            indexes[cells.concepts[cell]],
            _CLUSTER_SCALE * half_widths[cell],
            paper_coordinates[cell_papers[cell]].mean(axis=0),
            cell_positions[cell],
        )
        for cell in range(leaf_count, len(cell_papers))
    )
    node_centers, node_offsets = (array.astype(np.float32) for array in arrange_nodes(nodes, gap))
    concept_nodes = [indexes[row] for row in range(len(hierarchy.ids))]
    cell_nodes = [*(indexes[row] for row in leaf_cells), *range(len(hierarchy.ids), len(nodes))]
    boxes = Boxes(hierarchy.ids, node_centers[concept_nodes], node_offsets[concept_nodes])
    cell_ids = tuple(hierarchy.ids[row] for row in cells.concepts)
    return _enclose_children(boxes, hierarchy), Boxes(
        cell_ids, node_centers[cell_nodes], node_offsets[cell_nodes]
    )


def initialize_head(
    cells: Cells,
    rectangles: Boxes,
    prototypes: Vectors,
    centers: Vectors,
    papers: Vectors,
    paper_coordinates: Vectors,
    previous: BoxModel | None,
) -> LayoutHead:
    """Return a head whose gate selects the cell with the nearest centroid, except in leaves of `previous`.

    `prototypes` and `papers` are centred vectors; `centers` and `paper_coordinates` are their projections.
    """
    previous_cells = {}
    if previous:
        counts = np.bincount(previous.head.concepts, minlength=len(previous.boxes.ids))
        is_leaf = ~np.isin(np.arange(len(counts)), previous.primary_parents) & (counts == 1)
        previous_cells = {
            previous.boxes.ids[row]: cell for cell, row in enumerate(previous.head.concepts) if is_leaf[row]
        }
    gate, maps = [], []
    is_only_cell = np.bincount(cells.concepts) == 1
    for id, concept, rows in zip(rectangles.ids, cells.concepts, cells.list_papers(), strict=True):
        weights, previous_map = normalize_rows(prototypes[concept] + papers[rows].sum(axis=0)), None
        if previous and id in previous_cells and is_only_cell[concept]:
            weights, previous_map = (
                previous.head.gate[previous_cells[id]],
                previous.head.maps[previous_cells[id]],
            )
        gate.append(weights)
        maps.append(fit_cell_map(paper_coordinates[rows, 1:], centers[concept, 1:], previous_map))
    return LayoutHead(np.array(gate), cells.concepts, rectangles.centers, rectangles.offsets, np.array(maps))


def _find_previous_rectangles(
    hierarchy: Hierarchy, names: Vectors, leaf_positions: dict[int, Floats | None], previous: BoxModel | None
) -> tuple[dict[int, Floats], dict[int, Floats]]:
    """Return by row each concept's position in `previous`, and its half-widths if its parent is the same."""
    if previous is None:
        return {}, {}
    positions: dict[int, NDArray] = {}
    offsets: dict[int, NDArray] = {}
    name_positions = previous.project_names(names)[:, _LAYOUT]
    ids, previous_ids = (*hierarchy.ids, None), (*previous.boxes.ids, None)
    for row in reversed(hierarchy.order):
        if (previous_row := previous.boxes.rows.get(hierarchy.ids[row])) is not None:
            positions[row] = previous.boxes.centers[previous_row, _LAYOUT]
            if previous_ids[previous.primary_parents[previous_row]] == ids[hierarchy.primary_parents[row]]:
                offsets[row] = previous.boxes.offsets[previous_row, _LAYOUT]
        elif children := hierarchy.children[row]:
            positions[row] = _find_medoid(np.array([positions[child] for child in children]))
        else:
            position = leaf_positions[row]
            positions[row] = name_positions[row] if position is None else position
    return positions, offsets


def _find_medoid(positions: Vectors) -> Floats:
    """Return the row of `positions` that is nearest to their median."""
    return positions[np.abs(positions - np.median(positions, axis=0)).sum(axis=1).argmin()].astype(np.float64)


def _enclose_children(boxes: Boxes, hierarchy: Hierarchy) -> Boxes:
    """Enlarge secondary parents and their ancestors: the layout nests a box in its primary parent only."""
    lows, highs = boxes.lows, boxes.highs
    for row in reversed(hierarchy.order):
        if children := list(hierarchy.children[row]):
            lows[row] = np.minimum(lows[row], lows[children].min(axis=0) - MARGIN)
            highs[row] = np.maximum(highs[row], highs[children].max(axis=0) + MARGIN)
    return Boxes(boxes.ids, (lows + highs) / 2, (highs - lows) / 2)
