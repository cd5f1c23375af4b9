"""A new topic from titles and abstracts: a mistyped name, the preview, an exclusion, the first step."""

from playwright.sync_api import expect

from gist import Project
from tests.project.test_abstracts import ROWS, TOPIC_NAME, import_rows


def test_mistyped_name_is_corrected_and_excluded_paper_stays_out_of_the_step(
    start_server, open_tab, tmp_path
):
    import_rows(project := Project(tmp_path / "gist.duckdb"), [*ROWS[:35], ROWS[35] | {"date": None}])
    tab = open_tab(start_server("app", "--db", project.path)).open()
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.run_and_wait(tab.fill, "Topic name", "Wildlfie Montoring").click("Create the topic")
    expect(tab.get_button(f"Use “{TOPIC_NAME}”")).to_be_visible()
    tab.click(f"Use “{TOPIC_NAME}”").click("Create the topic")
    expect(tab.main).to_contain_text("It uses the titles and abstracts of")
    topic = project.topic(TOPIC_NAME)
    matches = topic.preview().matches
    expect(tab.main).to_contain_text(f"On the topic ({len(matches)})")

    table = tab.wait_until_idle().main.get_by_test_id("stDataFrame")
    tab.run_and_wait(lambda: table.click(position={"x": 17, "y": 53}))  # the first row's checkbox
    tab.run_and_wait(tab.main.get_by_role("button", name="Exclude", exact=True).click)
    expect(tab.main).to_contain_text("Excluded (1)")
    assert topic.settings.exclude == (matches[0].paper.id,)

    tab.click("Advance one step")
    expect(tab.main).to_contain_text("by title and abstract")
    step_ids = {entry.paper for entry in topic.snapshot().papers}
    assert len(step_ids) > 20 and matches[0].paper.id not in step_ids
    tab.wait_until_idle().navigate_to("Evidence")
    expect(tab.main).to_contain_text("comes from the titles and abstracts")

    tab.navigate_to("Timeline").click("New topic").run_and_wait(tab.fill, "Topic name", "Chapter 2")
    tab.run_and_wait(tab.main.get_by_text("Example papers").click)
    expect(tab.get_button("Create the topic")).to_be_disabled()
    tab.run_and_wait(tab.select_option, "Example papers", ROWS[3]["title"])
    tab.page.keyboard.press("Escape")
    tab.click("Create the topic")
    expect(tab.main).to_contain_text("Chapter 2 ·")
    assert project.topic("Chapter 2").settings.examples == (ROWS[3]["id"],)
