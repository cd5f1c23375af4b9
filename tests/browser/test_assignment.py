import json

from playwright.sync_api import expect

from gist.locations import ASSETS

MARKUP_TITLE = "![x](http://images.invalid/x.png) <b>Kites</b>"


def test_uploaded_papers_are_assigned_corrected_and_downloaded(tab, project, tmp_path):
    (undated_path := tmp_path / "undated.jsonl").write_text(json.dumps({"id": "k", "title": MARKUP_TITLE}))
    revision = project.library.revision
    tab.open("library").select_tab("File under a taxonomy").click("File papers")
    expect(tab.main).to_contain_text("No papers were uploaded")
    paths = [undated_path, ASSETS / "sample" / "papers.jsonl"]
    tab.run_and_wait(tab.page.locator("input[type=file]").first.set_input_files, paths)
    expect(tab.main.get_by_text("papers.jsonl")).to_be_visible()
    tab.run_and_wait(tab.main.get_by_text("This topic", exact=True).click).click("File papers")
    expect(tab.main).to_contain_text("of 70 papers")
    expect(tab.main).to_contain_text(MARKUP_TITLE)

    taxonomy = project.list_topics()[0].snapshot().taxonomy
    assigned_paths = download_concepts(tab)["k"]
    labels = (taxonomy.label(child) for child in taxonomy.children[taxonomy.root])
    label = next(label for label in labels if (label,) not in assigned_paths)
    tab.click("Edit").run_and_wait(tab.select_option, "Concepts", label)
    tab.page.get_by_role("dialog").get_by_text(MARKUP_TITLE).click()  # closes the option list
    tab.click("Save").click("Re-run with 1 correction")
    expect(tab.main).to_contain_text(f"100% · {label}")
    assert download_concepts(tab)["k"][(label,)] == 1
    assert project.library.revision == revision


def download_concepts(tab):
    """Return each paper's scores by path, without the root's label."""
    with tab.page.expect_download() as download:
        tab.get_button("JSON").click()
    rows = json.loads(download.value.path().read_bytes())
    return {row["paper"]: {tuple(c["path"][1:]): c["score"] for c in row["concepts"]} for row in rows}
