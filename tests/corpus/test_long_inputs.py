"""An input is read in full or rejected with an issue, never truncated."""

import io

import pypdfium2
import pytest

from gist.corpus import limits
from gist.corpus.files import read_paths
from gist.files import tables
from gist.progress import ignore_progress
from tests.corpus.sample_files import build_paper_pdf


def read_single_item(name, data):
    [item] = read_paths([(name, io.BytesIO(data))], ignore_progress)
    return item


def prepend_blank_pages(page_count):
    document, output = pypdfium2.PdfDocument(build_paper_pdf()), io.BytesIO()
    for _ in range(page_count):
        document.new_page(612, 792, index=0)
    document.save(output)
    return output.getvalue()


def test_section_late_in_long_pdf_is_detected():
    assert read_single_item("thesis.pdf", prepend_blank_pages(400)).related_work.startswith(
        "### Field surveys"
    )


def test_pdf_over_page_limit_is_rejected():
    assert (
        "pages, and the limit is 1,000"
        in read_single_item("a.pdf", prepend_blank_pages(limits.MAX_PDF_PAGES)).reason
    )


def test_full_text_with_oversized_section_is_rejected():
    section = "Lichens were counted on many walls. " * (limits.MAX_SECTION_LENGTH // 30)
    issue = read_single_item("a.md", f"# Walls\n\n## Related Work\n\n{section}".encode())
    assert "Related Work section has" in issue.reason and "the limit is 200,000" in issue.reason


def test_wide_workbook_is_read_up_to_the_cell_limit(monkeypatch):
    padding = [None] * 600
    data = tables.write_xlsx(
        {"Papers": [["title", "year", *padding, "abstract"], ["Walls", 2021, *padding, "Moss."]]}
    )
    assert read_single_item("a.xlsx", data).abstract == "Moss."
    monkeypatch.setattr(tables, "MAX_SEPARATORS", 1000)
    with pytest.raises(tables.TableError, match="cells, the limit"):
        tables.read_lines("a.xlsx", data)
