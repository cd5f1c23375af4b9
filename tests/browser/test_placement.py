from playwright.sync_api import expect

MARKUP_TERM = "![x](http://images.invalid/x.png) <b>kite</b>"


def test_proposed_term_can_be_moved_on_review_page(tab, project):
    (topic,) = project.list_topics()
    taxonomy = topic.snapshot().taxonomy
    parent = max(taxonomy.children[taxonomy.root], key=lambda concept: len(taxonomy.children[concept]))
    term = f"Airborne {taxonomy.label(parent)}"

    tab.open("place").click("Suggest parents")
    expect(tab.main).to_contain_text("The term is empty")
    tab.fill("Term", term).click("Suggest parents")
    expect(tab.main).to_contain_text("Its name is a part of the term's.")
    tab.click("Send to review")
    (proposal,) = (proposal for proposal in topic.review.queue() if proposal.concept.label == term)
    assert proposal.edge.parent == parent

    tab.run_and_wait(tab.main.get_by_text("Review it").click).press("p")
    expect(tab.get_button("Move here")).to_be_visible()
    tab.click("Move here")
    (edge,) = (edge for edge in topic.snapshot().taxonomy.edges if edge.child == proposal.concept.id)
    assert (edge.parent != parent, edge.origin) == (True, "curated")


def test_term_list_is_placed_in_uploaded_taxonomy(tab, empty_project, tmp_path):
    (path := tmp_path / "things.tsv").write_text("thing\tbird\nthing\tvehicle\nbird\towl\nvehicle\tbus\n")
    tab.open("place").run_and_wait(tab.main.get_by_text("Several terms").click)
    tab.run_and_wait(tab.page.locator("input[type=file]").first.set_input_files, path)
    tab.fill("One term a line", f"snowy owl\n{MARKUP_TERM}").click("Suggest parents")
    expect(tab.main.get_by_role("heading", name="<b>kite</b>")).to_be_visible()
    with tab.page.expect_download() as download:
        tab.get_button("Download as CSV").click()
    assert '"snowy owl",1,"owl"' in download.value.path().read_text("utf-8-sig")
