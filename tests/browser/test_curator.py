"""The curator's workflow, from an empty store to a checked taxonomy."""

import json
import threading

from playwright.sync_api import expect

from gist.curation.undo import list_active_decisions
from gist.project.demo import SAMPLE_PATH, SAMPLE_TOPIC
from tests.llm.scripted_server import ScriptedServer


def get_headline(tab):
    return tab.main.locator(".gist-headline").first


def select_concept(tab, label):
    tab.run_and_wait(tab.page.locator(".tree").get_by_role("button", name=label, exact=True).click)


def select_edit_action(tab, action):
    tab.run_and_wait(tab.main.get_by_role("radio", name=action).click)


def enter_value(tab, label, value, role="spinbutton"):
    field = tab.main.get_by_role(role, name=label)
    field.fill(value)
    return tab.run_and_wait(field.press, "Enter")


def test_timeline_loads_sample_applies_budget_advances_and_rewinds(tab, empty_project):
    tab.open().click("Load the sample")
    expect(tab.main).to_contain_text("Next: step 1, to 31 Dec 2019")
    topic = empty_project.topic(SAMPLE_TOPIC)

    expect(enter_value(tab, "Budget in tokens", "5").main).to_contain_text("is too small for any")
    tab.click("Advance one step")
    expect(tab.main.get_by_role("alert")).to_contain_text("Raise the budget")

    budget = topic.estimate().pending_tokens * 2 // 3
    expect(enter_value(tab, "Budget in tokens", str(budget)).main).to_contain_text("It reads about")
    expect(tab.main.get_by_role("alert")).to_have_count(0)
    tab.click("Advance one step")
    expect(tab.main).to_contain_text("Next: step 2")
    assert 0 < topic.snapshot().step.extracted_tokens <= budget
    expect(tab.wait_until_idle().select_tab("Papers").main).to_contain_text("Over budget")
    expect(tab.select_tab("Spending").main).to_contain_text("Where the planner spent in step 1")

    tab.select_tab("Rewind").click("Rewind to step 0")
    expect(tab.main).to_contain_text("Next: step 1")
    tab.click("Return to it")
    expect(tab.main).to_contain_text("Next: step 2")
    assert topic.snapshot().step.number == 1


def test_llm_step_survives_reload_and_can_be_cancelled(tab, project):
    topic, release_event = project.topic(SAMPLE_TOPIC), threading.Event()
    topic.rewind(0)
    with ScriptedServer() as llm_server:
        llm_server.fault = lambda *_: release_event.wait(300) and None
        tab.open(show="Settings").run_and_wait(tab.main.get_by_text("Reads the papers").click)
        enter_value(tab, "Model", "scripted", "textbox")
        enter_value(tab, "Address", llm_server.address, "textbox")
        enter_value(tab, "Dollars per million tokens sent", "2")
        tab.click("Save the settings")
        expect(tab.main).to_contain_text("price unknown")
        enter_value(tab, "Model", "dearer", "textbox")
        expect(tab.main.get_by_role("spinbutton", name="Dollars per million tokens sent")).to_have_value("")
        enter_value(tab, "Dollars per million tokens sent", "2")
        enter_value(tab, "Dollars per million written", "8")
        tab.main.get_by_role("spinbutton", name="Tokens for the first step").fill("30000")
        tab.click("Save the settings")
        expect(tab.main).to_contain_text("about $")
        assert (topic.settings.extractor, topic.settings.first_budget) == ("llm", 30_000)

        tab.click("Advance one step").navigate_to("Search").page.reload()
        expect(tab.main).to_contain_text("Advancing")
        tab.get_button("Cancel").click()
        expect(tab.main).to_contain_text("Stopping")
        query = tab.main.locator("[data-testid=stTextInput] input").first
        query.fill("half typed")
        release_event.set()
        expect(tab.main).not_to_contain_text("Advancing")
        tab.wait_until_idle()
        expect(query).to_have_value("half typed")
        query.clear()
        expect(tab.navigate_to("Timeline").main).to_contain_text("was cancelled")
        assert topic.snapshot().step.number == 0

        tab.click("Advance one step")
        expect(tab.main.locator(".gist-metrics")).to_contain_text("paid")
    prompts = llm_server.answered_prompts
    assert len(prompts) == len(set(prompts))
    extraction_prompts = [prompt for prompt in prompts if not prompt.startswith("<concept>")]
    assert len(extraction_prompts) == topic.snapshot().step.extracted_paper_count


def test_review_by_keyboard_and_in_bulk_records_decisions(tab, project):
    review = project.topic(SAMPLE_TOPIC).review
    first, second, *_ = queue = review.queue(["expansion"])
    tab.open("review").run_and_wait(tab.select_option, "Kind", "expansion").page.keyboard.press("Escape")
    get_headline(tab).click()
    expect(get_headline(tab)).to_have_text(first.summary)
    expect(tab.main).to_contain_text("Place in the tree")

    tab.press("a").press("d").press("j").press("x")
    assert [decision.action for decision in review.log()] == ["accept", "defer", "reject"]
    assert queue[3].summary in list_active_decisions(review.log())[-1].summary
    assert [proposal.key for proposal in review.queue(deferred=True)] == [second.key]
    expect(get_headline(tab.press("u"))).to_have_text(queue[3].summary)
    assert list_active_decisions(review.log())[-1].action == "defer"

    tab.run_and_wait(tab.page.locator(".queue .row").first.click)
    expect(get_headline(tab)).to_have_text(review.queue(["expansion"])[0].summary)
    tab.press("e").fill("New name", "My own name").click("Rename it")
    assert list_active_decisions(review.log())[-1].summary.endswith("to “My own name”")

    initial_count, supported_count = len(review.queue()), len(review.queue(["expansion"], min_support=2))
    enter_value(tab.select_tab("In bulk"), "Papers, at least", "2").click(
        f"Accept {supported_count} proposal"
    )
    assert len(review.queue()) == initial_count - supported_count
    tab.click("Undo")
    assert len(review.queue()) == initial_count


def test_discard_restore_and_promote_update_snapshot(tab, project):
    topic = project.topic(SAMPLE_TOPIC)
    paper, (relation, *_) = next(item for item in topic.get_extractions().items() if item[1])
    tab.open("evidence", paper=paper)
    expect(tab.main.locator(".gist-section mark").first).to_be_visible()
    expect(tab.main.locator(".gist-relation", has_text=relation.child).first).to_be_visible()
    expect(tab.click("Discard").main).to_contain_text("Discarded by the curator")
    assert [override.paper for override in topic.snapshot().active_overrides.discarded] == [paper]
    tab.click("Restore")
    assert not topic.snapshot().active_overrides.discarded

    candidate = topic.snapshot().waiting[0].concept
    tab.navigate_to("Taxonomy").select_tab("Waiting").click("Promote")
    assert candidate.id in topic.snapshot().taxonomy.concepts


def test_edit_forms_modify_uploaded_taxonomy(tab, project, tmp_path):
    (taxonomy_path := tmp_path / "mine.csv").write_text(
        "parent,child\nField methods,Traps\nField methods,Nets\nField methods,Lures\nTraps,Box traps\n"
    )
    paper = json.loads(SAMPLE_PATH.read_text(encoding="utf-8").splitlines()[0])
    lines = [
        {"paper": id, "edges": [{"parent": None, "child": "Cameras", "quote": "Camera Traps"}]}
        for id in (paper["id"], "unknown")
    ]
    (extractions_path := tmp_path / "ready.jsonl").write_text("\n".join(map(json.dumps, lines)))

    tab.open().click("New topic")
    tab.run_and_wait(tab.fill, "Topic name", "Field methods")
    tab.main.get_by_text("Start from your own files").click()
    for field, path in zip(
        tab.page.locator("input[type=file]").all(), (taxonomy_path, extractions_path), strict=True
    ):
        tab.run_and_wait(field.set_input_files, path)
    tab.click("Create the topic")
    expect(tab.main).to_contain_text("the paper unknown is not in the library")
    topic = project.topic("Field methods")
    assert topic.settings.extractor == "ready"

    def get_labels():
        return {concept.label for concept in topic.snapshot().taxonomy.concepts.values()}

    def get_parent_labels(label):
        taxonomy = topic.snapshot().taxonomy
        return [taxonomy.label(parent) for parent in taxonomy.parents[taxonomy.find_concept_id(label)]]

    tab.wait_until_idle().navigate_to("Taxonomy").page.get_by_role("searchbox").fill("trap")
    expect(tab.page.locator(".tree .label")).to_have_text(["Field methods", "Traps", "Box traps"])
    select_concept(tab, "Traps")
    select_edit_action(tab.select_tab("Edit"), "Move")
    tab.select_option("New parent", "Box traps")
    tab.click("Move it")
    expect(tab.main.get_by_role("alert")).to_contain_text("That would make a cycle")

    select_edit_action(tab, "Group")
    tab.fill("Name of the new parent", "Capture").select_option("Siblings that go under it too", "Nets")
    tab.page.keyboard.press("Escape")
    tab.click("Insert the parent")
    assert get_parent_labels("Traps") == get_parent_labels("Nets") == ["Capture"]

    select_edit_action(tab, "Merge")
    tab.run_and_wait(tab.select_option, "Merge into", "Traps").click("Merge them")
    expect(tab.main.get_by_role("alert")).to_contain_text("cannot be merged into itself")
    tab.run_and_wait(tab.select_option, "Merge into", "Nets").click("Merge them")
    expect(get_headline(tab)).to_have_text("Nets")
    assert get_parent_labels("Box traps") == ["Nets"]

    select_edit_action(tab, "Split")
    tab.click("Split it off")
    assert get_parent_labels("Traps") == ["Capture"]
    select_edit_action(tab, "Retire")
    expect(tab.click("Retire it").main).to_contain_text("“Traps” has left the taxonomy")
    assert "Traps" not in get_labels()

    tab.select_tab("Log").click("Undo this")
    assert get_parent_labels("Traps") == ["Capture"]
    tab.select_tab("Checks")
    expect(tab.main).to_contain_text("“Nets” has just “Box traps”")
    expect(get_headline(tab.click("Show"))).to_have_text("Nets")
