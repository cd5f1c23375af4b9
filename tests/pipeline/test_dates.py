from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.corpus.paper import Paper
from gist.pipeline.dates import compute_default_step_ends, compute_step_ends, find_typical_range

START_DATE = date(2020, 1, 1)
date_lists = st.lists(st.integers(0, 40).map(lambda n: START_DATE + timedelta(n)), min_size=1, max_size=60)


@given(date_lists, st.integers(1, 9))
def test_default_ends_are_distinct_paper_dates_and_include_the_latest(dates, step_count):
    ends = compute_step_ends(dates, step_count, None, None)
    assert ends == sorted(set(ends))
    assert set(ends) <= set(dates)
    assert (len(ends), ends[-1]) == (min(step_count, len(set(dates))), max(dates))


def test_first_step_contains_twice_as_many_papers():
    ends = compute_step_ends([START_DATE + timedelta(n) for n in range(80)], 7, None, None)
    assert [(end - START_DATE).days + 1 for end in ends] == [20, 30, 40, 50, 60, 70, 80]


def test_start_date_gives_steps_of_equal_duration():
    ends = compute_step_ends([START_DATE], 3, START_DATE, START_DATE + timedelta(30))
    assert [(end - START_DATE).days for end in ends] == [10, 20, 30]


MONTHLY_DATES = [date(year, month, 1) for year in range(2010, 2016) for month in range(1, 13)]


@pytest.mark.parametrize(
    ("extra_dates", "expected_range"),
    [
        ([date(1910, 1, 1), date(2024, 1, 1), date(2024, 2, 1)], (MONTHLY_DATES[0], MONTHLY_DATES[-1])),
        ([date(2008, 1, 1), date(2018, 1, 1), date(2020, 1, 1)], (date(2008, 1, 1), date(2020, 1, 1))),
        ([date(2024, 1, 1)] * 4, (MONTHLY_DATES[0], date(2024, 1, 1))),
        ([date(2025, 1, 2)] * 50, (MONTHLY_DATES[0], MONTHLY_DATES[-1])),
    ],
    ids=["isolated", "sparse", "later period", "future"],
)
def test_typical_range_excludes_only_future_and_isolated_dates(extra_dates, expected_range):
    assert find_typical_range(MONTHLY_DATES + extra_dates, today=date(2025, 1, 1)) == expected_range


def test_few_dates_have_no_outliers_in_the_past():
    assert find_typical_range([date(1990, 1, 1), date(2019, 1, 1)], START_DATE) == (date.min, START_DATE)


@given(st.lists(st.integers(0, 120), min_size=1, max_size=12).filter(any))
def test_default_steps_are_never_small_unless_there_is_only_one(counts_by_year):
    dates = [date(2000 + year, 1, 1) for year, count in enumerate(counts_by_year) for _ in range(count)]
    ends = compute_default_step_ends([Paper("id", "Title", day) for day in dates], None)
    totals = [0, *(sum(day <= end for day in dates) for end in ends)]
    assert totals[-1] == len(dates)
    assert len(ends) == 1 or min(after - before for before, after in pairwise(totals)) >= 14


@pytest.mark.parametrize(
    ("paper_count", "section", "expected_count"),
    [(30, None, 1), (90, None, 3), (90, "Text", 7), (900, None, 7)],
)
def test_default_step_count_grows_with_the_evidence(paper_count, section, expected_count):
    papers = [
        Paper("id", "Title", START_DATE + timedelta(n), related_work=section) for n in range(paper_count)
    ]
    assert len(compute_default_step_ends(papers, None)) == expected_count
