"""Save imported records, with one transaction per batch."""

import datetime
from collections.abc import Iterable

from gist.corpus.importing import Importer
from gist.corpus.values import ImportIssue, ImportReport, Record
from storage import papers as stored
from storage.database import Database, bump_revision


def import_records(
    database: Database, items: Iterable[Record | ImportIssue], default_date: datetime.date | None = None
) -> ImportReport:
    importer = Importer(default_date)
    for batch in importer.split_batches(items):
        with database.write() as cursor:
            stored.prepare_import(cursor, batch.is_last)
            existing_rows = stored.find_duplicate_candidates(cursor, batch.identifiers, batch.title_hashes)
            rows, replaced_ids = importer.merge_batch(batch, map(Record.from_row, existing_rows))
            if rows:
                stored.save_papers(cursor, rows, replaced_ids, bump_revision(cursor, "library"))
    return importer.build_report()
