"""Mini-Conf's papers.csv.

Mini-Conf's cards insert the cells as HTML, but its poster pages show them literally. So only characters
that would be active are replaced by character references, and ordinary text is correct in both.
"""

import csv
import html
import io
import re
from collections.abc import Iterable

from gist.files.tables import remove_control_characters
from gist.programme.model import Programme
from gist.programme.overview import build_programme_overview

_COLUMNS = ("UID", "title", "authors", "abstract", "keywords", "sessions")
# Spreadsheet formulas: any prefix with a function, DDE call or sheet reference, and the common prefixes.
_FORMULA_WITH_CALL = re.compile(r"\s*[=+\-@＝＋－＠].*[(|!]", re.DOTALL)
_FORMULA_PREFIX = re.compile(r"\s*[=+@＝＋＠]")


def write_papers_csv(programme: Programme) -> bytes:
    """Return papers.csv with no byte-order mark, which Mini-Conf would read as part of the first header."""
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for session in build_programme_overview(programme).groups:
        for paper in session.papers:
            writer.writerow(
                (
                    _escape_cell(paper.id, is_attribute=True, is_id=True),
                    _escape_cell(paper.title),
                    _escape_cell(_join_items(paper.authors)),
                    _escape_cell(paper.abstract),
                    _escape_cell(_join_items(paper.keywords or [session.track]), is_attribute=True),
                    _escape_cell(_join_items([session.name]), is_attribute=True),
                )
            )
    return output.getvalue().encode()


def _join_items(items: Iterable[str]) -> str:
    return "|".join(item.replace("|", "/") for item in items)


def _escape_cell(text: str, is_attribute: bool = False, is_id: bool = False) -> str:
    """Return text that is inert in HTML and in a spreadsheet, and that `html.unescape` restores."""
    text = remove_control_characters(text)
    if html.unescape(text) != text:
        text = text.replace("&", "&amp;")
    text = text.replace("<", "&lt;").replace(">", "&gt;")
    if is_attribute:
        text = text.replace('"', "&quot;")
    if _FORMULA_WITH_CALL.match(text) or (not is_id and _FORMULA_PREFIX.match(text)):
        text = text.lstrip()
        return f"&#{ord(text[0])};{text[1:]}"
    return text
