"""Lazy greedy selection, for objectives whose marginal gains never increase."""

import heapq
from collections.abc import Callable, Iterable, Iterator


def select_greedily(
    upper_bounds: Iterable[tuple[int, float]],
    get_gain: Callable[[int], float | None],
    accept_ties: bool = False,
) -> Iterator[tuple[int, float]]:
    """Yield (item, gain) for the item with the greatest gain, until no item remains.

    `upper_bounds` holds (item, initial gain). `get_gain` returns an item's current gain, or None to discard
    the item; the caller updates its state after each yield. Among equal gains the lowest item is selected,
    or with `accept_ties` the first one that is re-evaluated.
    """
    heap = sorted((-bound, item) for item, bound in upper_bounds)
    while heap:
        negated_bound, item = heapq.heappop(heap)
        if (gain := get_gain(item)) is None:
            continue
        threshold = -heap[0][0] if accept_ties and heap else -negated_bound
        if heap and gain < threshold:
            heapq.heappush(heap, (-gain, item))
        else:
            yield item, gain
