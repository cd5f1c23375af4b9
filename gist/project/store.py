"""The database of a project, with the checks that apply to changes requested by a user."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gist.errors import GistError
from storage.database import Cursor, Database
from storage.errors import StoreError
from storage.rewriting import purge_deleted_rows, request_purge


@dataclass(frozen=True)
class Store:
    database: Database
    read_only: bool

    def require_writable(self) -> None:
        if self.read_only:
            raise GistError("GIST was opened read-only, so the store cannot be modified.")

    @contextmanager
    def begin_write(self) -> Iterator[Cursor]:
        """Open a write transaction. Raise `GistError` if `read_only` is true."""
        self.require_writable()
        with self.database.write() as cursor:
            yield cursor

    @contextmanager
    def begin_deletion(self) -> Iterator[Cursor]:
        """Open a write transaction, and after its commit rewrite the file without the deleted bytes."""
        with self.begin_write() as cursor:
            yield cursor
            request_purge(cursor)
        try:
            purge_deleted_rows(self.database)
        except StoreError as error:
            raise StoreError(
                f"Deleted, but the file still holds the bytes; the next open retries the rewrite. {error}"
            ) from error
