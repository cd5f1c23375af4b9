"""Export a programme as a spreadsheet, Mini-Conf's papers.csv, a web page or JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gist.errors import GistError
from gist.files import tables
from gist.programme.miniconf import write_papers_csv
from gist.programme.model import Programme, format_count
from gist.programme.overview import build_programme_overview
from gist.programme.review import find_problems
from gist.programme.timetable import build_grid
from gist.programme.values import FORMATS


def export_programme(programme: Programme, format: str, title: str = "Programme", version: str = "") -> bytes:
    """Serialise `programme` in `format`. Sheets record `version`, the base of a later three-way merge."""
    match resolve_format(format):
        case "xlsx":
            sheets = {"Papers": _iter_paper_rows(programme, version)}
            if programme.slots:
                sheets["Timetable (view only)"] = _iter_timetable_rows(programme)
            if messages := find_problems(programme):
                sheets["Problems"] = iter([("Problem",), *((message,) for message in messages)])
            return tables.write_xlsx(sheets)
        case "csv":
            return tables.write_csv(_iter_paper_rows(programme, version))
        case "miniconf":
            return write_papers_csv(programme)
        case "html":
            return _render_web_page(programme, title)
    records = [session.as_json() for session in build_programme_overview(programme).groups]
    return f"{json.dumps(records, indent=1)}\n".encode()


def resolve_format(name: str) -> str:
    """Return the key in `FORMATS` for `name`, a format name or a file suffix."""
    if (format := name.lower().lstrip(".")) not in FORMATS:
        raise GistError(f"Unknown programme format “{name}”. Choose one of {', '.join(FORMATS)}.")
    return format


def _iter_paper_rows(programme: Programme, version: str) -> Iterator[Sequence[Any]]:
    yield "Track", "Session", "Slot", "Room", "ID", "Title", "Authors", "Abstract", "Keywords", "Version"
    for session in build_programme_overview(programme).groups:
        session_cells = session.track, session.name, session.slot or "", session.room or ""
        for paper in session.papers:
            authors, keywords = "; ".join(paper.authors), "; ".join(paper.keywords)
            yield *session_cells, paper.id, paper.title, authors, paper.abstract, keywords, version


def _iter_timetable_rows(programme: Programme) -> Iterator[Sequence[Any]]:
    yield "Slot", *programme.rooms
    for slot, sessions in build_grid(programme).items():
        yield slot, *(session.name if session else "" for session in sessions)


def _render_web_page(programme: Programme, title: str) -> bytes:
    from gist.interchange.web_page import render_template

    paper_count, session_count = len(programme.papers), len(programme.sessions)
    caption = f"{format_count(paper_count, 'paper')} in {format_count(session_count, 'session')}"
    return render_template(
        "programme.html", name=title, summary=caption, programme=programme, slots=build_grid(programme)
    )
