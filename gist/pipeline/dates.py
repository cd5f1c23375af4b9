"""Date arithmetic for the timeline: outlier bounds, and the division of dates into steps."""

import datetime
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from gist.corpus.paper import Paper

DEFAULT_STEP_COUNT = 7
_MIN_ABSTRACTS_PER_STEP = 21
_SECTION_WEIGHT = 3  # the evidence in a paper with a Related Work section, in abstracts
_FIRST_STEP_WEIGHT = 2  # the initial taxonomy needs more papers than an update
_MIN_DATE_COUNT = 10  # fewer dates define no typical range
_MAX_OUTLIER_COUNT = 3  # at each end; a larger group is a separate period
_MIN_OUTLIER_GAP = datetime.timedelta(days=3 * 365)


def find_typical_range(
    dates: Iterable[datetime.date], today: datetime.date
) -> tuple[datetime.date, datetime.date]:
    """Return the inclusive bounds outside which one of `dates` is an outlier.

    Outliers are the dates after `today`, and the few at either end that are separated from the rest by a
    gap of over `_MIN_OUTLIER_GAP` and over half the span of the rest.
    """
    past_dates = sorted(date for date in dates if date <= today)
    if len(past_dates) < _MIN_DATE_COUNT:
        return datetime.date.min, today
    first = min(max(len(past_dates) // 20, 1), _MAX_OUTLIER_COUNT)
    last = len(past_dates) - 1 - first
    max_gap = max(_MIN_OUTLIER_GAP, (past_dates[last] - past_dates[first]) / 2)
    while first > 0 and past_dates[first] - past_dates[first - 1] <= max_gap:
        first -= 1
    while last < len(past_dates) - 1 and past_dates[last + 1] - past_dates[last] <= max_gap:
        last += 1
    return past_dates[first], past_dates[last]


def compute_default_step_ends(papers: Sequence[Paper], end: datetime.date | None) -> list[datetime.date]:
    """Return up to `DEFAULT_STEP_COUNT` ends for `papers`, none after `end`, such that no step is small."""
    weights: Counter[datetime.date] = Counter()
    for paper in papers:
        weights[paper.date] += _SECTION_WEIGHT if paper.related_work else 1
    step_count = weights.total() // _MIN_ABSTRACTS_PER_STEP - (_FIRST_STEP_WEIGHT - 1)
    *candidate_ends, last_end = compute_step_ends(
        [paper.date for paper in papers], min(max(step_count, 1), DEFAULT_STEP_COUNT), None, end
    )
    # Dates that are only years divide unevenly, so merge each small step with an adjacent one.
    ends: list[datetime.date] = []
    used_weight, min_weight = 0, 2 * _MIN_ABSTRACTS_PER_STEP // 3
    for candidate in candidate_ends:
        weight = sum(value for date, value in weights.items() if date <= candidate)
        required_weight = min_weight * (1 if ends else _FIRST_STEP_WEIGHT)
        if weight - used_weight >= required_weight and weights.total() - weight >= min_weight:
            ends.append(candidate)
            used_weight = weight
    return [*ends, last_end]


def compute_step_ends(
    dates: Sequence[datetime.date], step_count: int, start: datetime.date | None, end: datetime.date | None
) -> list[datetime.date]:
    """Return the last day of each step, ascending; fewer than `step_count` if there are too few days.

    With `start`, the steps have equal durations. Otherwise they contain equally many of `dates`, since
    publication rates grow so fast that equal durations would leave the early steps empty.
    """
    dates = sorted(date for date in dates if end is None or date <= end)
    if not dates:
        return []
    end = end or dates[-1]
    if start is not None:
        return sorted(
            {min(end, start + (end - start) * step / step_count) for step in range(1, step_count + 1)}
        )
    days = sorted(set(dates))
    step_count = min(step_count, len(days))
    end_indexes: list[int] = []
    for step in range(step_count - 1):
        fraction = (step + _FIRST_STEP_WEIGHT) / (step_count - 1 + _FIRST_STEP_WEIGHT)
        index = bisect_left(days, dates[max(0, round(fraction * len(dates)) - 1)])
        # Many papers can share a date: reserve one distinct day for every step.
        end_indexes.append(
            min(max(index, end_indexes[-1] + 1 if end_indexes else 0), len(days) - step_count + step)
        )
    return [*(days[index] for index in end_indexes), end]
