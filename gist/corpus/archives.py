"""Streaming zip and gzip decompression, limited to a multiple of the compressed size."""

import gzip
import io
import os
import zipfile
from typing import IO, Any

from gist.corpus import limits
from gist.errors import GistError

ZIP_BOMB_MESSAGE = (
    f"The archive expands to over {limits.MAX_EXPANSION_RATIO} times its size (a possible zip bomb)."
)


class DecompressionLimit:
    """The number of bytes that may still be decompressed from one file, across all nested archives."""

    def __init__(self, compressed_size: int) -> None:
        self.remaining_bytes = _compute_max_size(compressed_size)


def open_gzip(compressed: IO[bytes], limit: DecompressionLimit) -> IO[bytes]:
    return _limit_stream(gzip.GzipFile(fileobj=compressed, mode="rb"), limit, compressed)


def open_zip(compressed: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(compressed)
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from None


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: DecompressionLimit) -> IO[bytes]:
    if member.flag_bits & 1:
        raise GistError("The archive member is encrypted. Extract it with its password first.")
    if member.file_size > _compute_max_size(member.compress_size):
        raise GistError(ZIP_BOMB_MESSAGE)
    # zipfile decompresses the other methods in chunks of unbounded size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise GistError("The archive member uses a compression method other than deflate. Extract it first.")
    try:
        return _limit_stream(archive.open(member), limit)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise GistError(f"The archive member is damaged ({error}). Download the archive again.") from None


def _compute_max_size(compressed_size: int) -> int:
    return max(compressed_size * limits.MAX_EXPANSION_RATIO, limits.EXPANSION_CHECK_MIN_BYTES)


def _limit_stream(stream: Any, limit: DecompressionLimit, compressed: IO[bytes] | None = None) -> IO[bytes]:
    return io.BufferedReader(_LimitedReader(stream, limit, compressed), buffer_size=1 << 18)


class _LimitedReader(io.RawIOBase):
    """Enforce `limit`. Gzip has no size header, so its ratio is checked while `compressed` is consumed."""

    def __init__(self, stream: Any, limit: DecompressionLimit, compressed: IO[bytes] | None) -> None:
        self._stream, self._limit, self._compressed = stream, limit, compressed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(len(buffer))
        self._limit.remaining_bytes -= len(data)
        exceeds_ratio = self._compressed is not None and self._stream.tell() > _compute_max_size(
            self._compressed.tell()
        )
        if exceeds_ratio or self._limit.remaining_bytes < 0:
            raise GistError(ZIP_BOMB_MESSAGE)
        buffer[: len(data)] = data
        return len(data)
