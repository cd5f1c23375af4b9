"""PDF files with a text layer."""

import datetime
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from gist.corpus import limits
from gist.corpus.document import Document, document_to_record
from gist.corpus.fields import parse_authors
from gist.corpus.formats import pdf_lines
from gist.corpus.formats.pdf_layout import extract_blocks, extract_title, merge_fragments
from gist.corpus.identifiers import find_doi
from gist.corpus.outline import parse_headings
from gist.corpus.source import Source
from gist.corpus.values import Origin, Record
from gist.errors import GistError
from gist.text.cleaning import to_single_line
from gist.text.keys import split_normalized_words


def read_pdf(source: Source) -> Iterator[Record]:
    yield document_to_record(parse_pdf(source.read_bytes(limits.MAX_PDF_BYTES)), source)


def is_pdf(data: bytes) -> bool:
    return b"%PDF" in data[:1024]


def parse_pdf(data: bytes) -> Document:
    content = _extract_content(data)
    lines = merge_fragments([pdf_lines.Line(*line) for line in content["lines"]])
    if not (blocks := extract_blocks(lines)):
        raise GistError(
            "The PDF has no text layer; it may be a scan. Run text recognition (OCR) on it first."
        )
    header_text = "\n".join(to_single_line(line.text) for line in lines if line.page == lines[0].page)
    metadata = content["metadata"]
    record = Record(title=_select_title(extract_title(lines), to_single_line(metadata.get("Title", ""))))
    # The metadata may come from a template or a figure, so require its first author on the first page.
    authors, page_text = parse_authors(metadata.get("Author")), "".join(split_normalized_words(header_text))
    if authors and "".join(split_normalized_words(authors[0])) in page_text:
        record.authors = authors
    record.doi = find_doi(" ".join(re.findall(r"(?i)doi(?:\.org/|:? ?)10\.\S+", header_text)))
    blocks = [block for block in blocks if not (block.level and block.text[:25] == record.title[:25])]
    outline = parse_headings(blocks)
    is_numbered = sum(bool(heading.style) for heading in outline) >= 3
    is_flat = is_numbered or len({heading.level for heading in outline}) < 2
    return Document(Origin.PDF, blocks, is_flat, record, header_text, created=_parse_creation_date(metadata))


def _extract_content(data: bytes) -> dict[str, Any]:
    if not is_pdf(data):
        raise GistError("The file is not a PDF.")
    arguments = map(str, (limits.MAX_PDF_PAGES, limits.MAX_PDF_MEMORY_BYTES))
    command = [sys.executable, "-P", pdf_lines.__file__, *arguments]
    try:
        process = subprocess.run(
            command, input=data, capture_output=True, timeout=limits.PDF_TIMEOUT_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        raise GistError(f"PDF parsing timed out after {limits.PDF_TIMEOUT_SECONDS} seconds.") from None
    except subprocess.CalledProcessError:
        raise GistError(
            f"The PDF is damaged, or needs over {limits.MAX_PDF_MEMORY_BYTES // limits.MB:,} MB to parse."
        ) from None
    content = json.loads(process.stdout)
    limits.check_count(content.get("page_count", 0), limits.MAX_PDF_PAGES, "pages")
    if "password" in content.get("error", "") or "security" in content.get("error", ""):
        raise GistError("The PDF is encrypted. Save a copy without the password.")
    if "error" in content:
        raise GistError("The PDF is damaged or truncated. Download it again.")
    return content


def _select_title(page_title: str, metadata_title: str) -> str:
    """Return `metadata_title`, whose case and ligatures are correct, if it is similar to `page_title`."""
    matcher = SequenceMatcher(None, page_title[:300].lower(), metadata_title[:300].lower(), autojunk=False)
    return metadata_title if matcher.ratio() > 0.8 else page_title


def _parse_creation_date(metadata: dict[str, str]) -> datetime.date | None:
    with suppress(ValueError):
        return datetime.datetime.strptime(metadata.get("CreationDate", "")[:10], "D:%Y%m%d").date()
    return None
