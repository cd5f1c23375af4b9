"""Extraction of a PDF's text lines, with their coordinates and fonts.

This module runs as a subprocess (PDF on stdin, JSON on stdout) and imports nothing from GIST: PDFium is not
thread-safe, and a malicious file can crash it or exhaust memory.
"""

import ctypes
import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

HYPHEN = "\x02"  # PDFium's marker for a hyphen at the end of a line
_LINE = re.compile(f"[^\r\n{HYPHEN}]+{HYPHEN}?")
_WORD = re.compile(r"[^\W_]\S*")
_MAX_PAGE_CHARACTERS = 30_000


class Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float  # 0 for rotated text
    font: str  # of its first word
    font_run_length: int  # length of the prefix of complete words in `font`


def extract_lines(data: bytes, max_pages: int) -> dict[str, Any]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
        if len(document) > max_pages:
            return {"page_count": len(document)}
        lines: list[Line] = []
        for page_index in range(len(document)):
            with suppress(pypdfium2.PdfiumError):
                page = document[page_index]
                lines += _iter_lines(pypdfium2.raw, page.get_textpage(), page_index)
                page.close()
        return {"lines": lines, "metadata": document.get_metadata_dict()}
    except pypdfium2.PdfiumError as error:
        return {"error": str(error)}


def _iter_lines(raw: Any, page: Any, page_index: int) -> Iterator[Line]:
    # Read each character by index: offsets in the page's full text differ from character indices.
    handle = page.raw
    codes = (
        raw.FPDFText_GetUnicode(handle, index)
        for index in range(min(page.count_chars(), _MAX_PAGE_CHARACTERS))
    )
    text = "".join(chr(code) if 0 < code < 0x110000 else "\x01" for code in codes)
    name_buffer, matrix = ctypes.create_string_buffer(128), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()

    def get_font(index: int) -> str:
        name_buffer.value = b""
        raw.FPDFText_GetFontInfo(handle, index, name_buffer, len(name_buffer), None)
        return name_buffer.value.decode(errors="replace").rpartition("+")[2]

    def get_size(index: int) -> float:
        raw.FPDFText_GetMatrix(handle, index, matrix)
        is_upright = abs(matrix.b) <= abs(matrix.a)
        return round(raw.FPDFText_GetFontSize(handle, index) * math.hypot(matrix.c, matrix.d), 1) * is_upright

    for line in _LINE.finditer(text):
        word_starts = [word.start() for word in _WORD.finditer(text, *line.span())] or [line.start()]
        first_font = get_font(word_starts[0])
        font_run_end = next((index for index in word_starts[1:] if get_font(index) != first_font), line.end())
        raw.FPDFText_GetCharOrigin(handle, line.start() + max(len(line[0].rstrip()) - 1, 0), x, y)
        right = x.value
        raw.FPDFText_GetCharOrigin(handle, line.start(), x, y)
        median_size = sorted(
            get_size(index) for index in (word_starts[0], word_starts[len(word_starts) // 2], word_starts[-1])
        )[1]
        yield Line(
            line[0], page_index, x.value, right, y.value, median_size, first_font, font_run_end - line.start()
        )


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit, and macOS rejects it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]), int(sys.argv[2])))
    sys.stdout.write(json.dumps(extract_lines(sys.stdin.buffer.read(), int(sys.argv[1]))))
