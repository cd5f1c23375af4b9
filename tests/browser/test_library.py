import datetime

from playwright.sync_api import expect

from gist.project.project import Project
from tests.corpus.arxiv_server import MockArxivServer
from tests.corpus.sample_files import build_paper_pdf

MARKUP_TITLE = "![x](http://images.invalid/x.png) <b>Moss</b>"


def test_library_page_imports_uploads_and_fetches_from_arxiv(start_server, open_tab, tmp_path):
    (tmp_path / "walls.pdf").write_bytes(build_paper_pdf())
    (tmp_path / "list.csv").write_text(f"title;year\n{MARKUP_TITLE};2020\nUndated;\n")
    path = tmp_path / "gist.duckdb"
    with MockArxivServer() as arxiv:
        arxiv.publish_papers(3)
        tab = open_tab(start_server("app", "--db", path, **arxiv.environment)).open("library")
        expect(tab.get_button("Load the sample")).to_be_visible()
        tab.page.locator("input[type=file]").set_input_files([tmp_path / "walls.pdf", tmp_path / "list.csv"])
        expect(tab.main.get_by_text("list.csv")).to_be_visible()
        expect(tab.get_button("Import")).to_be_enabled()
        tab.click("Import")
        expect(tab.main).to_contain_text("Added 3 papers (1 with a Related Work section)")
        expect(tab.main).to_contain_text("list.csv, line 3: It states no date")

        tab.select_tab("Fetch from arXiv")
        tab.main.get_by_role("textbox", name="Topic").fill("ti:lichens")
        tab.click("Fetch")
        expect(tab.main).to_contain_text("Added 3 papers from arXiv")
        arxiv.publish_papers(1, datetime.date.today() - datetime.timedelta(days=2))
        tab.click("Fetch what is new")
        expect(tab.main).to_contain_text("Added 1 paper from arXiv")

    tab.select_tab("Papers").fill("Filter", "invalid").press("Enter")
    expect(tab.main.get_by_role("heading", name="<b>Moss</b>")).to_be_visible()
    assert Project(path).library.count_papers() == 7
