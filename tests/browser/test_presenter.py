"""The presenter's workflow on the demo."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from gist.project.demo import SAMPLE_TOPIC
from gist.project.project import Project


def get_query_params(tab):
    return {name: values[0] for name, values in parse_qs(urlsplit(tab.page.url).query).items()}


def click_in_graph(tab, concept):
    canvas = tab.page.frame_locator("iframe[title='Taxonomy graph']").locator("canvas")
    expect(canvas).to_be_visible()
    point = canvas.evaluate("(_, id) => network.canvasToDOM(network.getPosition(id))", concept)
    tab.run_and_wait(lambda: canvas.click(position=point))


def test_selection_persists_across_pages_and_reset_discards_edits(tab, project, demo):
    topic = project.topic(SAMPLE_TOPIC)
    tab.open(step=3).press("ArrowRight")
    expect(tab.main).to_contain_text("Step 4, to 31 Dec 2022")
    expect(tab.main.locator(".gist-rows > span")).to_have_count(2 * len(topic.snapshot(4).changes))

    with tab.page.expect_download() as download:
        tab.page.frame_locator("iframe[title='Taxonomy graph']").get_by_text("Save as PNG").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    taxonomy = topic.snapshot(4).taxonomy
    stable_edges = [
        e for e in taxonomy.edges if e.parent == taxonomy.root and e.link in topic.snapshot().taxonomy.links
    ]
    concept = max(stable_edges, key=lambda edge: edge.support).child
    click_in_graph(tab, concept)
    expect(tab.main.locator(".gist-headline")).to_have_text(taxonomy.label(concept))
    expect(tab.main).to_contain_text("This is step 4 as it was")
    tab.run_and_wait(tab.main.locator("[class*=st-key-quotes-] a").first.click)
    expect(tab.main.locator(".gist-section mark").first).to_be_visible()

    tab.navigate_to("Box space")
    expect(tab.main.get_by_role("img", name="Box chart")).to_be_visible()
    assert get_query_params(tab).items() >= {"step": "4", "concept": concept}.items()

    tab.navigate_to("Taxonomy").click("Go to the latest step").select_tab("Papers")
    expect(tab.main).to_contain_text("papers under this concept")
    tab.select_tab("Edit").fill("New name", "My own name").click("Rename it").select_tab("History")
    expect(tab.main.locator(".gist-rows")).to_contain_text("to “My own name”")

    query = tab.navigate_to("Search").main.get_by_role("searchbox").or_(tab.main.get_by_role("textbox")).first
    query.fill("recognising leopards by their spots")
    expect(tab.run_and_wait(query.press, "Enter").main).to_contain_text("Every Leopard Has Its Own Spots")

    tab.navigate_to("Timeline").select_tab("Compare").run_and_wait(
        tab.select_option, "From", "Step 4, to 31 Dec 2022"
    )
    expect(tab.main.locator(".gist-rows")).to_contain_text("is now called “My own name”")
    expect(tab.select_tab("Growth").main.locator(".js-plotly-plot")).to_have_count(2)

    tab.click("Reset the demo")
    assert not Project(demo.path).topic(SAMPLE_TOPIC).review.log()
    expect(tab.navigate_to("Taxonomy").page.locator(".tree")).not_to_contain_text("My own name")
