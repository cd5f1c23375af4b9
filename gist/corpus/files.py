"""Reading files, directories and archives as a stream of records. An invalid file yields an issue."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from gist.corpus import limits
from gist.corpus.archives import ZIP_BOMB_MESSAGE, DecompressionLimit, open_gzip, open_member, open_zip
from gist.corpus.formats.readers import SUFFIXES, get_reader
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Record
from gist.errors import Cancelled, GistError
from gist.progress import Progress

_ARCHIVE_SUFFIXES = (".zip", ".gz")
_IGNORED_NAME = re.compile(
    r"(?is)\.(?!\.$).*|~\$.*|__MACOSX|thumbs\.db|desktop\.ini|(?:readme|licen[cs]e|changelog)(?:\.\w+)?"
)
_PROGRESS_INTERVAL = 500  # records
_MAX_PDF_WORKERS = 4


OpenFile = tuple[str, IO[bytes]]
"""A file name, whose suffix determines the format, and a seekable stream."""


def read_paths(inputs: Iterable[Path | OpenFile], progress: Progress) -> Iterator[Record | ImportIssue]:
    """Yield the records and issues of `inputs`. Report progress as a percentage of the total bytes."""
    entries = [
        entry
        for item in inputs
        for entry in (_list_files(item.expanduser()) if isinstance(item, Path) else [item])
    ]
    yield from (entry for entry in entries if isinstance(entry, ImportIssue))
    files = [_File.from_input(entry) for entry in entries if not isinstance(entry, ImportIssue)]
    bytes_read, total_bytes = 0, max(sum(file.size for file in files), 1)
    # Each PDF is parsed in a subprocess, so PDFs are prefetched concurrently.
    executor = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_PDF_WORKERS))
    try:
        pdf_files = [file for file in files if _get_suffix(file.name) == ".pdf"]
        pdf_futures = {file: executor.submit(list, file.read_items()) for file in pdf_files}
        for file in files:
            progress(f"Reading {file.name}", 100 * bytes_read // total_bytes, 100)
            items = pdf_futures[file].result() if file in pdf_futures else file.read_items()
            for item_count, (item, position) in enumerate(items, start=1):
                yield item
                if item_count % _PROGRESS_INTERVAL == 0 or item.line is None:
                    percentage = min(100 * (bytes_read + position) // total_bytes, 100)
                    progress(f"Reading {file.name}", percentage, 100)
            bytes_read += file.size
    finally:
        executor.shutdown(cancel_futures=True)


class _File(NamedTuple):
    label: str
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @classmethod
    def from_input(cls, file: Path | OpenFile) -> _File:
        if isinstance(file, Path):
            return cls(str(file), file.name, file.stat().st_size, lambda: file.open("rb"))
        label, stream = file
        return cls(label, Path(label).name, stream.seek(0, os.SEEK_END), lambda: nullcontext(stream))

    def read_items(self) -> Iterator[tuple[Record | ImportIssue, int]]:
        """Yield each item with the number of bytes read so far."""
        try:
            with self.open() as stream:
                stream.seek(0)
                source = Source(self.label, self.name, stream)
                for item in _read_source(source, DecompressionLimit(self.size), depth=0):
                    yield item, stream.tell()
        except OSError as error:
            yield _create_open_issue(self.label, error), 0


def _create_open_issue(label: str, error: OSError) -> ImportIssue:
    return ImportIssue(label, None, f"Cannot open the file: {error.strerror}.")


def _list_files(path: Path) -> Iterator[Path | ImportIssue]:
    if path.is_file():
        yield path
    elif not path.is_dir():
        yield ImportIssue(str(path), None, "There is no such file or directory.")
    else:
        errors: list[OSError] = []
        files = []
        for directory, subdirectories, names in os.walk(path, onerror=errors.append):
            subdirectories[:] = [name for name in subdirectories if not _is_ignored(name)]
            files += [Path(directory, name) for name in names if not _is_ignored(name)]
        yield from (_create_open_issue(error.filename, error) for error in errors)
        yield from sorted(file for file in files if _is_supported(file.name) and file.is_file())
        yield from _report_unsupported(str(path), [file.name for file in files])


def _read_source(source: Source, limit: DecompressionLimit, depth: int) -> Iterator[Record | ImportIssue]:
    suffix = _get_suffix(source.name)
    is_empty = True
    try:
        if suffix in _ARCHIVE_SUFFIXES and depth == limits.MAX_ARCHIVE_DEPTH:
            raise GistError(
                f"The archive is nested within {depth} other archives, the limit. Extract it first."
            )
        if not source.stream.read(1):
            raise GistError("The file is empty.")
        source.stream.seek(0)
        if suffix == ".gz":
            decompressed = open_gzip(source.stream, limit)
            items = _read_source(Source(source.label, source.name[:-3], decompressed), limit, depth + 1)
        elif suffix == ".zip":
            items = _read_zip(source, limit, depth)
        else:
            items = _limit_consecutive_errors(get_reader(suffix)(source))
        for item in items:
            is_empty = False
            yield item
        if is_empty:
            raise GistError("The file contains no papers.")
    except Cancelled:
        raise
    except GistError as error:
        yield ImportIssue(source.label, None, str(error))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        yield ImportIssue(
            source.label, None, f"The file is damaged or truncated ({error}). Download it again."
        )


def _read_zip(source: Source, limit: DecompressionLimit, depth: int) -> Iterator[Record | ImportIssue]:
    # Zip needs random access, which is slow inside another archive, so buffer a nested one.
    archive = open_zip(io.BytesIO(source.read_bytes(limits.MAX_CATALOGUE_BYTES)) if depth else source.stream)
    members = [m for m in archive.infolist() if not any(map(_is_ignored, PurePosixPath(m.filename).parts))]
    limits.check_count(len(members), limits.MAX_ARCHIVE_FILES, "files")
    for member in sorted((m for m in members if _is_supported(m.filename)), key=lambda m: m.filename):
        if limit.remaining_bytes < 0:
            raise GistError(f"{ZIP_BOMB_MESSAGE} Its files from {member.filename} on were not read.")
        label = f"{source.label}/{member.filename}"
        try:
            decompressed = open_member(archive, member, limit)
        except GistError as error:
            yield ImportIssue(label, None, str(error))
            continue
        name = PurePosixPath(member.filename).name
        yield from _read_source(Source(label, name, decompressed), limit, depth + 1)
    yield from _report_unsupported(source.label, [m.filename for m in members if not m.is_dir()])


def _limit_consecutive_errors(items: Iterator[Record | ImportIssue]) -> Iterator[Record | ImportIssue]:
    error_count = 0
    for item in items:
        yield item
        error_count = error_count + 1 if isinstance(item, ImportIssue) else 0
        if error_count == limits.MAX_CONSECUTIVE_ERRORS:
            raise GistError(
                f"{error_count:,} entries in a row are invalid, so the rest of the file was skipped."
            )


def _report_unsupported(label: str, names: list[str]) -> Iterator[ImportIssue]:
    """Yield one issue for all unsupported files of a directory or an archive."""
    unsupported = sorted(name for name in names if not _is_supported(name))
    if not names:
        yield ImportIssue(label, None, "The directory or archive contains no files.")
    elif unsupported:
        examples = ", ".join(unsupported[:5])
        more = f" and {len(unsupported) - 5:,} more" if len(unsupported) > 5 else ""
        yield ImportIssue(label, None, f"Not in a format that GIST reads: {examples}{more}.")


def _get_suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _is_supported(name: str) -> bool:
    return _get_suffix(name) in (*SUFFIXES, *_ARCHIVE_SUFFIXES)


def _is_ignored(name: str) -> bool:
    return bool(_IGNORED_NAME.fullmatch(name))
