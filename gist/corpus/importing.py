"""Batch imported records, merge them with the library's papers, and count the outcomes."""

import datetime
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gist.corpus.deduplication import DeduplicationIndex, get_candidate_ids
from gist.corpus.identifiers import get_arxiv_month
from gist.corpus.paper import Paper
from gist.corpus.values import DateBasis, ImportIssue, ImportReport, Record
from gist.errors import Cancelled, GistError

_MAX_BATCH_RECORDS = 20_000
_MAX_BATCH_CHARACTERS = 100_000_000
_MAX_BATCH_SECONDS = 20.0  # bounds the parsing time that a crash loses


@dataclass(frozen=True)
class Batch:
    records: list[Record]
    is_last: bool

    @property
    def identifiers(self) -> set[str]:
        """The ids, arXiv ids and DOIs under which the library may already have one of `records`."""
        return {id for r in self.records for id in (*get_candidate_ids(r), r.arxiv, r.doi) if id}

    @property
    def title_hashes(self) -> set[int]:
        return {record.title_hash for record in self.records}


@dataclass
class Importer:
    """The state of one import. Call `merge_batch` for each result of `split_batches`, then `build_report`."""

    default_date: datetime.date | None
    defer_undated: bool = True  # if False, an undated record keeps its position in the input
    _report: ImportReport = field(default_factory=ImportReport)
    _incomplete: list[Record] = field(default_factory=list)  # a later file may supply their title or date
    _accepted_count: int = 0
    _seen_ids: set[str] = field(default_factory=set)
    _added_has_section: dict[str, bool] = field(default_factory=dict)
    _updated_ids: set[str] = field(default_factory=set)
    _undated_notes: dict[str, ImportIssue] = field(default_factory=dict)  # by paper id
    _future_date_notes: dict[str, ImportIssue] = field(default_factory=dict)

    def split_batches(self, items: Iterable[Record | ImportIssue]) -> Iterator[Batch]:
        """Yield non-empty batches. If `items` raises `Cancelled`, yield the buffered records first."""
        buffer: list[Record] = []
        character_count, start_time = 0, time.monotonic()
        try:
            for item in items:
                if isinstance(item, ImportIssue):
                    self._report.skipped.append(item)
                    continue
                if (
                    time.monotonic() - start_time > _MAX_BATCH_SECONDS
                    or len(buffer) >= _MAX_BATCH_RECORDS
                    or character_count > _MAX_BATCH_CHARACTERS
                ):
                    yield from self._flush_buffer(buffer, is_last=False)
                    buffer, character_count, start_time = [], 0, time.monotonic()
                buffer.append(item)
                character_count += len(item.abstract) + len(item.related_work or "")
        except Cancelled:
            yield from self._flush_buffer(buffer, is_last=False)
            raise
        yield from self._flush_buffer(buffer, is_last=True)

    def merge_batch(self, batch: Batch, existing: Iterable[Record]) -> tuple[list[tuple], set[str]]:
        """Merge `batch` into `existing`. Return the rows to save, and the ids of the rows they replace."""
        index = DeduplicationIndex(existing)
        previous_rows = {paper.id: paper.to_row() for paper in index.papers.values()}
        self._accepted_count += sum(self._merge_record(index, record) for record in batch.records)
        changed_rows = {
            id: row for id, paper in index.papers.items() if (row := paper.to_row()) != previous_rows.get(id)
        }
        for paper_id in changed_rows:
            if paper_id in previous_rows and paper_id not in self._added_has_section:
                self._updated_ids.add(paper_id)
            else:
                self._added_has_section[paper_id] = bool(index.papers[paper_id].related_work)
        return list(changed_rows.values()), changed_rows.keys() & previous_rows.keys()

    def build_report(self, with_date_notes: bool = True) -> ImportReport:
        report = self._report
        report.added, report.updated = len(self._added_has_section), len(self._updated_ids)
        report.unchanged = self._accepted_count - report.added - report.updated
        report.with_related_work = sum(self._added_has_section.values())
        if with_date_notes:
            report.notes += [*self._undated_notes.values(), *self._future_date_notes.values()]
        report.skipped.sort(key=lambda issue: (issue.file.partition(", entry")[0], issue.line or 0))
        return report

    def _flush_buffer(self, buffer: list[Record], is_last: bool) -> Iterator[Batch]:
        records: list[Record] = []
        for record in buffer:
            is_complete = record.title and (record.date or not self.defer_undated)
            (records if is_complete else self._incomplete).append(record)
        if is_last or len(self._incomplete) >= _MAX_BATCH_RECORDS:
            records, self._incomplete = records + self._incomplete, []
        if records:
            yield Batch(records, is_last)

    def _merge_record(self, index: DeduplicationIndex, record: Record) -> bool:
        """Return False if `record` is skipped."""
        if existing := index.find_duplicate(record):
            if existing.date_basis < DateBasis.YEAR:
                self._apply_default_date(record)
            paper = index.merge_record(record, existing, existing.id in self._seen_ids)
            if paper.date_basis >= DateBasis.YEAR:
                self._undated_notes.pop(paper.id, None)
        elif error_message := self._complete_record(record):
            self._report.skipped.append(record.create_issue(error_message))
            return False
        else:
            paper = index.add_record(record)
            if record.id and paper.id != record.id:
                reason = f"Another paper has the id “{record.id}”, so this one was added as “{paper.id}”."
                self._report.notes.append(record.create_issue(reason))
            if record.date_note:
                reason = f"It states no date; {record.date} is {record.date_note}."
                self._undated_notes[paper.id] = record.create_issue(reason)
        self._seen_ids.add(paper.id)
        self._check_future_date(paper, record)
        return True

    def _check_future_date(self, paper: Record, record: Record) -> None:
        """Add or remove the note on `paper`, which `record` has just added or updated."""
        if paper.date and paper.date > datetime.date.today():
            self._future_date_notes[paper.id] = record.create_issue(
                f"The date of “{paper.id}”, {paper.formatted_date}, is in the future, so no step reads it "
                "before then. If it is wrong, import the paper again with its id and the correct date."
            )
        else:
            self._future_date_notes.pop(paper.id, None)

    def _complete_record(self, record: Record) -> str | None:
        """Infer a missing date of the new `record`. Return an error message if it lacks a title."""
        if not record.title:
            return "The paper has no title. Add a “title” field."
        if not record.date and record.arxiv:
            record.date, record.date_basis = get_arxiv_month(record.arxiv), DateBasis.MONTH
        self._apply_default_date(record)
        if not record.date:
            record.date, record.date_basis = datetime.date.today(), DateBasis.IMPORT
            record.date_note = "the day of this import"
        return None

    def _apply_default_date(self, record: Record) -> None:
        if self.default_date and (not record.date or record.date_basis < DateBasis.YEAR):
            record.date, record.date_basis, record.date_note = self.default_date, DateBasis.DAY, ""


def collect_papers(items: Iterable[Record | ImportIssue], max_count: int) -> tuple[list[Paper], ImportReport]:
    """Deduplicate `items` without a store, in input order. An undated paper gets today's date."""
    importer, records = Importer(default_date=None, defer_undated=False), dict[str, Record]()
    for batch in importer.split_batches(items):
        rows, _ = importer.merge_batch(batch, records.values())
        records |= {record.id: record for record in map(Record.from_row, rows)}
        if len(records) > max_count:
            raise GistError(f"The input has more than {max_count:,} papers, the limit. Split it.")
    return [record.to_paper() for record in records.values()], importer.build_report(with_date_notes=False)
