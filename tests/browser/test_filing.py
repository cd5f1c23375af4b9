import json

from playwright.sync_api import expect

MARKUP_LABEL = "![x](http://images.invalid/x.png) <b>Kites</b>"


def select_row(tab, index):
    checkbox = tab.main.locator(".st-key-paper-list [data-testid=stCheckbox] label").nth(index)
    tab.run_and_wait(checkbox.click)


def get_examples(topic):
    return topic.snapshot().active_overrides.examples


def test_concept_panel_moves_selection_across_pages_as_one_decision(tab, project):
    (topic,) = project.list_topics()
    topic.review.add("Balloons", topic.name)
    target, assignments = topic.snapshot().taxonomy.find_concept_id("Balloons"), topic.get_assignments()
    paper_ids = assignments.list_papers("root")
    tab.open("taxonomy", about="Papers")
    expect(tab.main.locator(".tree .row").first).to_contain_text(str(len(paper_ids)))
    select_row(tab, 0)
    tab.run_and_wait(tab.main.get_by_role("button", name="Page 2").click)
    select_row(tab, 1)
    expect(tab.main).to_contain_text("2 selected")
    tab.run_and_wait(tab.select_option, "Target concept", "Balloons").click("Move")
    expect(tab.main).to_contain_text("0 selected")
    assert get_examples(topic) == {paper_ids[0]: (target,), paper_ids[11]: (target,)}
    tab.click("Undo")
    expect(tab.main).not_to_contain_text("Moved 2 papers")
    assert get_examples(topic) == {}


def test_browse_unfiles_a_session_and_dialog_files_an_unfiled_paper(tab, project):
    (topic,) = project.list_topics()
    topic.review.add(MARKUP_LABEL, topic.name)
    group = topic.exports.overview().groups[0]
    tab.open("browse", track=group.track, session=group.id)
    item = topic.describe_papers([group.papers[0].id])[group.papers[0].id][0]
    expect(tab.main.locator(".gist-assignments").first).to_contain_text(f"{item.score:.0%}")
    expect(tab.main.locator(".gist-assignments").first).to_contain_text(item.reason)
    tab.run_and_wait(tab.main.get_by_text(f"All {len(group.papers)}", exact=True).click).click("Unfile")
    expect(tab.main).to_contain_text("Unfiled")
    assert get_examples(topic).keys() == {paper.id for paper in group.papers}

    tab.click("List the")
    (paper,) = project.library.get_papers([topic.exports.overview().groups[-1].papers[0].id])
    tab.run_and_wait(tab.main.locator(".st-key-paper-list button").first.click)
    dialog = tab.page.get_by_role("dialog")
    for text in (paper.title, paper.authors[0], paper.abstract, "unfiled"):
        expect(dialog).to_contain_text(text)
    tab.run_and_wait(tab.select_option, "Concepts", MARKUP_LABEL)
    dialog.get_by_text(paper.title).click()  # closes the option list
    tab.click("Save")
    expect(tab.main).to_contain_text(f"under “{MARKUP_LABEL}”")
    concepts = json.loads(topic.exports.render("json"))["concepts"]
    assert [concept["label"] for concept in concepts if paper.id in concept["papers"]] == [MARKUP_LABEL]


def test_earlier_step_shows_reasons_without_filing_controls(tab):
    tab.open("taxonomy", about="Papers", step=2)
    tab.run_and_wait(tab.main.locator(".st-key-paper-list button").first.click)
    expect(tab.page.get_by_role("dialog")).to_contain_text("Filed under")
    expect(tab.page.get_by_role("button", name="Unfile")).to_have_count(0)


def test_dialog_links_a_paper_by_its_doi(tab, project, tmp_path):
    (topic,) = project.list_topics()
    (paper,) = project.library.get_papers(topic.get_assignments().paper_ids[:1])
    record = {"id": paper.id, "title": paper.title, "date": str(paper.date), "doi": "10.1000/kites"}
    (tmp_path / "doi.jsonl").write_text(json.dumps(record))
    project.library.add(tmp_path / "doi.jsonl")
    tab.open("browse", q=paper.title)
    if (toggle := tab.main.get_by_text("One list")).count():
        tab.run_and_wait(toggle.click)
    tab.click(paper.title)
    link = tab.page.get_by_role("link", name="Open the paper")
    expect(link).to_have_attribute("href", "https://doi.org/10.1000/kites")
