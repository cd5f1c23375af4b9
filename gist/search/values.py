"""The values that a search returns."""

import datetime
from dataclasses import dataclass
from typing import Literal

Method = Literal["hybrid", "bm25", "dense"]


@dataclass(frozen=True, slots=True)
class Hit:
    id: str
    title: str
    score: float
    date: datetime.date
    url: str | None
    concepts: tuple[str, ...] = ()  # ids of the concepts to which it is assigned, best first


@dataclass(frozen=True, slots=True)
class Route:
    """A concept to which a query was routed."""

    concept: str
    label: str
    weight: float  # from 0 to 1
    paper_count: int  # including those of its descendants


@dataclass(frozen=True)
class Results:
    hits: tuple[Hit, ...]  # best first
    routes: tuple[Route, ...] = ()
    searched_count: int = 0  # papers that passed the filters
    unencoded_count: int = 0  # of those, papers with no vector yet, which only BM25 can match
