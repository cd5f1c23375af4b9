"""Top-down cuts of a Ward dendrogram."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree

from gist.numerics.arrays import Rows, Vectors

_MAX_LINKAGE_SIZE = 2000  # Ward takes quadratic memory, so larger sets are halved first


def cluster_points(
    coordinates: Vectors, max_size: int, is_valid: Callable[[Rows], bool] = lambda rows: True
) -> Iterator[Rows]:
    """Partition the rows into the largest Ward clusters of at most `max_size` that pass `is_valid`.

    A single row is always a cluster.
    """
    groups = [np.arange(len(coordinates))]
    while groups:
        group = groups.pop()
        if len(group) > _MAX_LINKAGE_SIZE:
            values = coordinates[group, coordinates[group].var(axis=0).argmax()]
            groups += np.array_split(group[np.argsort(values, kind="stable")], 2)
        elif len(group) == 1:
            yield group
        elif len(group):
            nodes = [to_tree(linkage(coordinates[group], "ward"))]
            while nodes:
                node = nodes.pop()
                rows = np.sort(group[node.pre_order()]) if node.count <= max_size else None
                if rows is not None and (node.is_leaf() or is_valid(rows)):
                    yield rows
                else:
                    nodes += [node.right, node.left]
