"""Paper records and import reports."""

import datetime
from dataclasses import dataclass, field
from enum import IntEnum

from gist.corpus.paper import Paper

TEXTS_PER_FETCH = 200  # default number of full texts per fetch


_NO_SECTION = -1


class DateBasis(IntEnum):
    """The precision of a date. A date with a higher value replaces one with a lower value."""

    IMPORT = 0  # the source has no date, so the import date is used
    ESTIMATE = 1
    YEAR = 2
    MONTH = 3
    DAY = 4


class Origin(IntEnum):
    """The source format, in ascending order of parsing reliability."""

    PDF = 0
    MARKDOWN = 1
    TEI = 2
    HTML = 3
    CATALOGUE = 4  # a row or an entry with explicit metadata fields


@dataclass(frozen=True, slots=True)
class ImportIssue:
    """An error or a warning about a file, or about one of its lines."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}"


@dataclass(slots=True)
class Record:
    """One source's data on one paper. Any field may be missing, since another source may supply it."""

    id: str = ""
    title: str = ""
    date: datetime.date | None = None
    abstract: str = ""
    authors: tuple[str, ...] = ()
    related_work: str | None = None
    url: str | None = None
    arxiv: str | None = None
    doi: str | None = None
    title_hash: int = 0
    version: int = 0  # arXiv version; 0 if unknown
    date_basis: int = DateBasis.DAY
    origin: int = Origin.CATALOGUE
    section_origin: int = Origin.CATALOGUE
    # The fields below are not stored.
    suggested_id: str = ""  # a citation key or a file name; not used to match papers
    date_note: str = ""  # how `date` was estimated, if the source has none
    file: str = ""
    line: int | None = None

    @classmethod
    def from_row(cls, row: tuple) -> Record:
        record = cls(*row)
        record.authors = tuple(record.authors)
        return record

    def to_row(self) -> tuple:
        """Return the stored fields, in column order."""
        return (
            *(self.id, self.title, self.date, self.abstract, self.authors, self.related_work, self.url),
            *(self.arxiv, self.doi, self.title_hash, self.version),
            *(self.date_basis, self.origin, self.section_origin if self.related_work else _NO_SECTION),
        )

    @property
    def formatted_date(self) -> str:
        """The date at the precision of `date_basis`; an estimate ends with a question mark."""
        if self.date_basis < DateBasis.YEAR:
            return f"{str(self.date)[:4]}?"
        return str(self.date)[: 4 + 3 * (self.date_basis - DateBasis.YEAR)]

    def to_paper(self) -> Paper:
        assert self.date is not None
        content = (self.abstract, self.authors, self.related_work, self.url)
        return Paper(self.id, self.title, self.date, *content, is_dated=self.date_basis != DateBasis.IMPORT)

    def create_issue(self, reason: str) -> ImportIssue:
        return ImportIssue(self.file, self.line, reason)


@dataclass
class ImportReport:
    """Each record read counts once: as added, updated, unchanged or skipped."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0  # duplicates of a stored paper, or of another record of this import
    with_related_work: int = 0  # subset of `added`
    skipped: list[ImportIssue] = field(default_factory=list)
    notes: list[ImportIssue] = field(default_factory=list)  # warnings about imported papers

    @property
    def imported_count(self) -> int:
        return self.added + self.updated + self.unchanged

    def __str__(self) -> str:
        sections = f" ({self.with_related_work:,} with a Related Work section)" if self.added else ""
        return (
            f"Added {_format_papers(self.added)}{sections}, "
            f"updated {self.updated:,}, found {self.unchanged:,} repeated, skipped {len(self.skipped):,}."
        )

    def add_report(self, other: ImportReport) -> None:
        """Add the counts and issues of `other` to this report."""
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


@dataclass
class FetchReport(ImportReport):
    """`with_related_work` counts the full texts in which a section was found."""

    texts: int = 0
    off_topic: int = 0  # listed papers that the relevance filter rejected
    unread: int = 0  # relevant papers beyond the maximum number of full texts
    unlisted: int = 0  # results beyond the limit of the fetch

    def __str__(self) -> str:
        existing = f"updated {self.updated:,}, found {self.unchanged:,} repeated"
        sections = f"{self.with_related_work:,} with a Related Work section"
        off_topic, unread = _format_papers(self.off_topic), _format_papers(self.unread)
        sentences = {
            f"Added {_format_papers(self.added)} from arXiv, {existing}.": True,
            f"Read {_format_papers(self.texts)} in full, {sections}.": self.texts,
            f"Kept only the abstract of {off_topic} that seemed off the topic.": self.off_topic,
            f"Left {unread} worth reading for later: fetch again to go on.": self.unread,
            f"The limit left out {_format_papers(self.unlisted)} or more.": self.unlisted,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _format_papers(count: int) -> str:
    return f"{count:,} paper{'s' * (count != 1)}"
