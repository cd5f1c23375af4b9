import json

from openpyxl import load_workbook
from playwright.sync_api import expect

from gist.programme.model import Submission
from tests.programme.conference import PAPERS, THEMES, serialize_csv

MARKUP_SUBMISSION = Submission(
    "r6", "Coral reefs ![x](http://images.invalid/x.png) <b>at night</b>", authors=("Bo",)
)


def download_file(tab, button_name, output_directory):
    with tab.page.expect_download() as event:
        tab.get_button(button_name).click()
    event.value.save_as(path := output_directory / event.value.suggested_filename)
    return path


def test_programme_is_built_edited_scheduled_exported_and_browsed(tab, empty_project, tmp_path):
    (tmp_path / "Forum.csv").write_bytes(serialize_csv([*PAPERS, MARKUP_SUBMISSION]))
    file_input = tab.page.locator("input[type=file]")
    tab.open("sessions").run_and_wait(file_input.set_input_files, tmp_path / "Forum.csv")
    tab.page.get_by_role("spinbutton", name="Sessions").fill("4")
    tab.press("Enter")
    expect(tab.main).to_contain_text("25 papers, but 4 sessions of at most 6 can hold only 24")
    tab.page.get_by_role("spinbutton", name="Most papers").fill("7")
    tab.press("Enter").click("Build the sessions")
    expect(tab.main).to_contain_text("Built 4 sessions of 4 to 7 papers")
    saved = empty_project.programmes.get_programme("Forum")

    tab.wait_until_idle().run_and_wait(tab.select_option, "Find a paper", f"b1: {PAPERS[13].title}")
    tab.fill("Session name", "Storing Energy").press("Enter").click("Edit")
    tab.run_and_wait(tab.select_option, "Move to", THEMES["m"])
    expect(tab.main).to_contain_text(f"moves from “Storing Energy” to “{THEMES['m']}”")
    tab.click("Undo").select_tab("Timetable").click("Schedule")
    expect(tab.main).to_contain_text("No author is in two rooms at once")

    tab.select_tab("Share")
    workbook = load_workbook(sheet_path := download_file(tab, "Excel workbook", tmp_path))
    next(row for row in workbook["Papers"] if row[4].value == "p0")[1].value = "Storing Energy"
    workbook.save(sheet_path)
    tab.run_and_wait(file_input.set_input_files, sheet_path).click("Apply the edits")
    assert saved.get_current_version().programme.session_by_paper["p0"].name == "Storing Energy"

    tab.navigate_to("Browse").fill("Search", "night").press("Enter")
    expect(tab.main.get_by_text(MARKUP_SUBMISSION.title)).to_be_visible()
    expect(tab.main).not_to_contain_text("Storing Energy")
    tab.run_and_wait(tab.main.locator(".treemaplayer .slice").last.click)
    assert f"session={saved.get_current_version().programme.session_by_paper['r6'].id}" in tab.page.url


def test_export_page_exports_selected_step(tab, project, tmp_path):
    topic = project.list_topics()[0]
    tab.open("export", step=2)
    document = json.loads(download_file(tab, "JSON", tmp_path).read_bytes())
    assert {concept["id"] for concept in document["concepts"]} == set(topic.snapshot(2).taxonomy.concepts)
    tab.select_tab("Change report")
    expect(tab.main).to_contain_text("changes from step 1 to step 2")
