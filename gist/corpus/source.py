"""A file to import, on disk or inside an archive."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from gist.corpus import limits
from gist.corpus.values import ImportIssue, Record
from gist.errors import GistError
from gist.files.decoding import decode_text


@dataclass(frozen=True)
class Source:
    label: str  # the path that issues display
    name: str  # the base name, without .gz
    stream: IO[bytes]

    def read_bytes(self, max_bytes: int) -> bytes:
        data = self.stream.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise GistError(
                f"The file is larger than {max_bytes // limits.MB} MB, its format's limit. Split it."
            )
        if not data.strip():
            raise GistError("The file is empty.")
        return data

    def read_text(self, max_bytes: int) -> str:
        return decode_text(self.read_bytes(max_bytes))

    def create_size_issue(self, line: int, max_bytes: int) -> ImportIssue:
        return ImportIssue(
            self.label, line, f"The entry is larger than {max_bytes // limits.MB} MB, the limit."
        )

    def build_record(
        self, line: int | None, factory: Callable[..., Record], *arguments: Any
    ) -> Record | ImportIssue:
        """Return `factory(*arguments)`, or an issue for `line` if it raises GistError."""
        try:
            record = factory(*arguments)
        except GistError as error:
            return ImportIssue(self.label, line, str(error))
        record.file, record.line = self.label, line
        return record


Reader = Callable[[Source], Iterator[Record | ImportIssue]]
