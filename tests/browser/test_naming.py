"""LLM names and definitions in the dashboard: the setting, the estimate, the mark and its removal."""

from playwright.sync_api import expect

from gist import Project
from tests.browser.test_curator import select_concept, select_edit_action
from tests.llm.faceted_papers import TOPIC_NAME, write_papers
from tests.llm.scripted_server import ScriptedServer

LABEL, DEFINITION = "<b>Robust</b> regimes", "<img src=x> **Text** of the model."


def test_naming_is_enabled_marked_and_rewritten(start_server, open_tab, tmp_path):
    project = Project(tmp_path / "gist.duckdb")
    project.library.add(write_papers(tmp_path / "papers.jsonl"))
    with ScriptedServer() as llm_server:
        llm_server.generate_answer = lambda request: {"name": LABEL, "definition": DEFINITION}
        settings = {"steps": 2, "all_papers": True, "language": llm_server.build_settings()}
        topic = project.create_topic(TOPIC_NAME, settings)
        tab = open_tab(start_server("app", "--db", project.path)).open(show="Settings")
        expect(tab.main).to_contain_text("at no charge")
        tab.run_and_wait(tab.main.get_by_text("It also names groups").click)
        tab.click("Save the settings")
        expect(tab.main).to_contain_text("names or defines about")
        assert (topic.settings.extractor, topic.settings.naming) == ("local", True)
        topic.advance()
    expect(tab.navigate_to("Review").main).to_contain_text(DEFINITION + "Name and definition written by")
    tab.navigate_to("Taxonomy")
    expect(tab.page.locator(".tree").get_by_title("Named by a language model")).to_be_visible()
    select_concept(tab, LABEL)
    expect(tab.main).to_contain_text(DEFINITION)
    expect(tab.main).to_contain_text("Name and definition written by a language model.")
    select_edit_action(tab.select_tab("Edit"), "Define")
    tab.fill("Definition", "My own words.").click("Save it")
    expect(tab.main).to_contain_text("Name written by a language model.")
    assert (
        topic.snapshot().taxonomy.concepts[topic.snapshot().taxonomy.find_concept_id(LABEL)].definition
        == "My own words."
    )
