"""Downloading a paper's full text: from arXiv HTML, else from ar5iv, else as a PDF."""

import io
from dataclasses import dataclass, field

from gist.corpus import limits
from gist.corpus.arxiv.client import MAX_ATTEMPTS, Client, UnavailableError
from gist.corpus.document import Document, document_to_record
from gist.corpus.formats.html_page import parse_html
from gist.corpus.formats.pdf import is_pdf, parse_pdf
from gist.corpus.source import Source
from gist.corpus.values import Origin, Record
from gist.errors import GistError

_SOURCE_LABELS = {"html": "arXiv HTML", "ar5iv": "ar5iv", "pdf": "PDF"}
_MIN_HEADINGS = 3  # an incomplete conversion has fewer


class FullTextError(GistError):
    def __init__(self, reasons: list[str], is_permanent: bool) -> None:
        super().__init__(f"The full text is unavailable, so only the abstract is stored. {' '.join(reasons)}")
        self.is_permanent = is_permanent  # an early retry would also fail


@dataclass
class FullTextFetcher:
    client: Client
    is_ar5iv_down: bool = field(default=False, init=False)

    def fetch_record(self, arxiv: str) -> Record:
        """Return a record with only the Related Work section, if there is one. Raise FullTextError."""
        reasons, is_permanent = [], True
        for source_name, label in _SOURCE_LABELS.items():
            status, body = self._download_source(source_name, arxiv)
            is_permanent = is_permanent and _is_permanent(source_name, status, body)
            source = Source(f"arXiv:{arxiv}", "paper", io.BytesIO(body))
            try:
                full_record = document_to_record(_parse_response(source_name, status, source), source)
            except GistError as error:
                reasons.append(f"{label}: {str(error).partition('. ')[0].rstrip('.')}.")
                continue
            return Record(
                id=arxiv,
                arxiv=arxiv,
                related_work=full_record.related_work,
                origin=Origin.PDF,
                section_origin=full_record.section_origin,
                file=source.label,
            )
        raise FullTextError(reasons, is_permanent)

    def _download_source(self, source_name: str, arxiv: str) -> tuple[int, bytes]:
        """Return (status, body). ar5iv is a separate service, so its outage gives 503 and does not raise."""
        if source_name == "ar5iv" and self.is_ar5iv_down:
            return 503, b""
        try:
            url = f"{self.client.service.urls[source_name]}/{arxiv}"
            return self.client.get(url, 2 if source_name == "ar5iv" else MAX_ATTEMPTS)[:2]
        except UnavailableError:
            if source_name != "ar5iv":
                raise
            self.is_ar5iv_down = True
            return 503, b""


def _is_permanent(source_name: str, status: int, body: bytes) -> bool:
    """Return whether the response describes the paper itself, and not the server's current state."""
    if source_name == "pdf" and status == 200:
        return is_pdf(body)  # arXiv serves an HTML page while it generates a PDF
    return status in (200, 404, 410, 413)


def _parse_response(source_name: str, status: int, source: Source) -> Document:
    if status != 200:
        raise GistError("Not found" if status == 404 else f"HTTP {status}")
    if source_name == "pdf":
        return parse_pdf(source.read_bytes(limits.MAX_PDF_BYTES))
    text = source.read_text(limits.MAX_DOCUMENT_BYTES)
    document = parse_html(text)
    if "ltx_document" not in text or sum(bool(block.level) for block in document.blocks) < _MIN_HEADINGS:
        raise GistError("The page contains no full text")
    return document
