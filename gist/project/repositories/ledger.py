"""A topic's ledger, and the extractions and concept texts that it paid for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from gist.budget import Budget, Charge
from gist.extraction.extractor import Extraction
from gist.naming.values import ConceptText, TextKey
from gist.pipeline.values import PRECOMPUTED_EXTRACTOR, ExtractionKey, LedgerEntry, Purpose, StepPaper
from gist.project.repositories.row_mapping import RowMapping
from gist.project.repositories.steps import get_utc_now
from gist.taxonomy.partial import Relation
from storage import ledger
from storage.database import Cursor, Database
from storage.rows import (
    find_rows,
    insert_rows,
)

_CHARGE = RowMapping(Charge, "subject tokens dollars price_known")
_ENTRY = RowMapping(LedgerEntry, "time step purpose subject tokens dollars price_known")
_KEY = RowMapping(ExtractionKey, "extractor paper section_hash variant")
_RELATION = RowMapping(Relation, "parent child quote confidence")
_EXTRACTION = RowMapping(Extraction, "paper error_message", struct_lists={"relations": _RELATION})
_TEXT_KEY = RowMapping(TextKey, "hash variant")
_TEXT = RowMapping(ConceptText, "label definition error_message")


class LedgerRepository:
    def __init__(self, database: Database, topic_id: str) -> None:
        self._database, self._topic_id = database, topic_id

    def list_entries(self) -> list[LedgerEntry]:
        with self._database.read() as cursor:
            return list(map(_ENTRY.from_row, ledger.list_entries(cursor, self._topic_id)))

    def load_extractions(self) -> dict[ExtractionKey, Extraction]:
        with self._database.read() as cursor:
            rows = find_rows(cursor, "extractions", order_by="paper", topic=self._topic_id)
        return {_KEY.from_row(row): _EXTRACTION.from_row(row) for row in rows}

    def load_extractions_by_paper(self, extractor: str) -> dict[str, Extraction]:
        """Return one extraction by paper id, for each paper that `extractor` has read."""
        extractions = self.load_extractions()
        return {key.paper: value for key, value in extractions.items() if key.extractor == extractor}

    def load_relations(self, papers: Sequence[StepPaper]) -> dict[str, tuple[Relation, ...]]:
        """Return the extracted relations by paper id, for those of `papers` that have been read."""
        extractions = self.load_extractions()
        return {e.paper: extractions[e.extraction_key].relations for e in papers if e.extractor}

    @contextmanager
    def open_budget(self, purpose: Purpose, tokens: int, max_dollars: float | None) -> Iterator[Budget]:
        """Yield a budget of `tokens` and `max_dollars`, less the next step's and the topic's charges."""
        entries = self.list_entries()
        tokens -= sum(entry.tokens for entry in entries if entry.step is None)
        dollars = None if max_dollars is None else max_dollars - sum(entry.dollars for entry in entries)
        budget = Budget(tokens, dollars, lambda charge: self._record_charges(purpose, [charge]))
        try:
            yield budget
        finally:
            if charges := budget.pop_unrecorded():
                self._record_charges(purpose, charges)

    def save_extractions(self, extractions: Mapping[ExtractionKey, Extraction], budget: Budget) -> None:
        with self._database.write() as cursor:
            self._insert_rows(cursor, extractions)
            self._insert_charges(cursor, "reading", budget.pop_unrecorded())

    def load_texts(self) -> dict[TextKey, ConceptText]:
        with self._database.read() as cursor:
            rows = find_rows(cursor, "concept_texts", topic=self._topic_id)
        return {_TEXT_KEY.from_row(row): _TEXT.from_row(row) for row in rows}

    def save_texts(self, texts: Mapping[TextKey, ConceptText], budget: Budget) -> None:
        rows = [{"topic": self._topic_id} | _TEXT_KEY.to_row(k) | _TEXT.to_row(v) for k, v in texts.items()]
        with self._database.write() as cursor:
            insert_rows(cursor, "concept_texts", rows)
            self._insert_charges(cursor, "naming", budget.pop_unrecorded())

    def add_precomputed(self, cursor: Cursor, extractions: Collection[Extraction]) -> list[str]:
        """Insert the new `extractions`. Return the ids of the papers that already have a different one."""
        existing = self.load_extractions_by_paper(PRECOMPUTED_EXTRACTOR)
        new_extractions = (item for item in extractions if item.paper not in existing)
        # An empty section hash applies to any section text.
        self._insert_rows(
            cursor, {ExtractionKey(PRECOMPUTED_EXTRACTOR, e.paper, ""): e for e in new_extractions}
        )
        return [item.paper for item in extractions if existing.get(item.paper, item) != item]

    def _insert_rows(self, cursor: Cursor, extractions: Mapping[ExtractionKey, Extraction]) -> None:
        rows = [_EXTRACTION.to_row(extraction) | _KEY.to_row(key) for key, extraction in extractions.items()]
        insert_rows(cursor, "extractions", [{"topic": self._topic_id} | row for row in rows])

    def _record_charges(self, purpose: Purpose, charges: list[Charge]) -> None:
        with self._database.write() as cursor:
            self._insert_charges(cursor, purpose, charges)

    def _insert_charges(self, cursor: Cursor, purpose: Purpose, charges: list[Charge]) -> None:
        shared_columns = {"topic": self._topic_id, "step": None, "time": get_utc_now(), "purpose": purpose}
        insert_rows(cursor, "ledger", [shared_columns | _CHARGE.to_row(charge) for charge in charges])
