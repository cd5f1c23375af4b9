"""The searchable papers of a library or of one topic."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gist.corpus.paper import Paper
from gist.search.bm25 import Bm25
from gist.search.values import Hit


@dataclass(frozen=True)
class Collection:
    ids: Sequence[str]
    titles: Sequence[str]
    dates: NDArray[np.datetime64]
    urls: Sequence[str | None]
    bm25: Bm25

    @classmethod
    def from_papers(cls, papers: Sequence[Paper]) -> Collection:
        return cls(
            [paper.id for paper in papers],
            [paper.title for paper in papers],
            np.array([paper.date for paper in papers], "datetime64[D]"),
            [paper.url for paper in papers],
            Bm25.from_texts([paper.summary for paper in papers]),
        )

    def filter_by_date(self, since: datetime.date | None, until: datetime.date | None) -> NDArray[np.bool_]:
        """Return the mask of the papers dated from `since` to `until`, inclusive."""
        mask = np.ones(len(self.ids), bool)
        if since:
            mask &= self.dates >= np.datetime64(since, "D")
        if until:
            mask &= self.dates <= np.datetime64(until, "D")
        return mask

    def build_hit(self, row: int, score: float, concepts: Sequence[str] = ()) -> Hit:
        date = self.dates[row].item()
        return Hit(self.ids[row], self.titles[row], round(score, 4), date, self.urls[row], tuple(concepts))
