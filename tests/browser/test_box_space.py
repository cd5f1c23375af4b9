"""The Box space page, in a window of 1280x720."""

import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from gist.project.demo import SAMPLE_TOPIC
from tests.browser.test_presenter import get_query_params
from tests.store.test_released import extract_store

MARKUP = '<img src="x" onerror="throw 1"></script> **Kites**'


@pytest.fixture
def tab(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    return tab


@pytest.fixture
def topic(project):
    return project.topic(SAMPLE_TOPIC)


def list_rectangles(locator):
    expect(locator.first).to_be_attached()
    return locator.evaluate_all(
        "elements => elements.map(element => element.getBoundingClientRect().toJSON())"
    )


def locate_papers(tab, snapshot):
    """Return each paper's pixel position in the root's chart, computed from its point and the root's box."""
    (frame,) = list_rectangles(tab.main.locator("svg .parent"))
    axes = [int(select.input_value()) - 1 for select in tab.main.locator(".tools select").all()]
    root = snapshot.boxes.take([snapshot.taxonomy.root])
    fractions = ((snapshot.points.coordinates - root.lows) / (2 * root.offsets))[:, axes]
    positions = (frame["left"], frame["bottom"]) + fractions * (frame["width"], -frame["height"])
    return dict(zip(snapshot.points.ids, positions.tolist(), strict=True))


def count_papers(tab, selector=""):
    paths = tab.main.locator(f"path.papers{selector}").evaluate_all(
        "paths => paths.map(p => p.getAttribute('d'))"
    )
    return "".join(paths).count("M")


def assert_labels_are_legible(tab):
    (chart,) = list_rectangles(tab.main.get_by_role("img", name="Box chart"))
    labels = list_rectangles(tab.main.locator(".label rect"))
    for a in labels:
        assert chart["left"] <= a["left"] < a["right"] <= chart["right"]
        assert chart["top"] <= a["top"] < a["bottom"] <= chart["bottom"] <= 720
    for a, b in combinations(labels, 2):
        assert (
            max(
                a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]
            )
            >= 0
        )


def download_text(tab, button_name):
    with tab.page.expect_download() as download:
        tab.get_button(button_name).click()
    return download.value.path().read_text(encoding="utf-8")


def test_hover_shows_title_as_text_and_click_opens_paper(tab, project, topic, tmp_path):
    tab.open("boxes")
    positions = locate_papers(tab, topic.snapshot())
    assert count_papers(tab) == len(positions)
    assignments = topic.get_assignments()
    ring_count = (assignments.is_uncertain & assignments.is_assigned.any(axis=1)).sum()
    assert 0 < ring_count == tab.main.locator("path.uncertain").get_attribute("d").count("M")
    expect(tab.main.locator("aside")).to_contain_text("A ring is a paper")
    markers = [
        (m["x"] + m["width"] / 2, m["y"] + m["height"] / 2)
        for m in list_rectangles(tab.main.locator(".marker"))
    ]
    labels = list_rectangles(tab.main.locator(".label rect"))
    distances = {
        id: np.sort(np.linalg.norm(np.subtract([*positions.values(), *markers], (x, y)), axis=1))[1]
        for id, (x, y) in positions.items()
        if not any(a["left"] - 2 < x < a["right"] + 2 and a["top"] - 2 < y < a["bottom"] + 2 for a in labels)
    }
    paper_id = max(distances, key=distances.get)
    (paper,) = project.library.get_papers([paper_id])
    tab.page.mouse.move(*positions[paper_id])
    expect(tab.main.get_by_role("tooltip").locator("b")).to_have_text(paper.title)
    tab.run_and_wait(tab.page.mouse.click, *positions[paper_id])
    expect(tab.page.get_by_role("dialog")).to_contain_text(paper.abstract)

    taxonomy = topic.snapshot().taxonomy
    child = taxonomy.children[taxonomy.root][0]
    topic.review.rename(child, MARKUP)
    label = tab.open("boxes").main.locator(f".label[data-id='{child}']")
    label.hover()
    expect(tab.main.get_by_role("tooltip").locator("b")).to_have_text(MARKUP)
    page_html = download_text(tab, "Figure as a web page")
    assert ElementTree.fromstring(download_text(tab, "Save as SVG")).tag.endswith("svg")
    assert child in download_text(tab, "Coordinates as CSV")
    tab.run_and_wait(label.click)
    expect(tab.main.locator(".box-chart nav strong")).to_have_text(MARKUP)
    assert get_query_params(tab)["concept"] == child

    (path := tmp_path / "figure.html").write_text(page_html, encoding="utf-8")
    tab.page.goto(path.as_uri())
    expect(tab.page.locator("aside")).to_contain_text(MARKUP)


def test_region_lists_its_papers_and_files_them(tab, project, topic):
    snapshot = topic.snapshot()
    positions = locate_papers(tab.open("boxes"), snapshot)
    (frame,) = list_rectangles(tab.main.locator("svg .parent"))
    xs = np.sort([x for x, _ in positions.values()])[:20]
    right = (xs[:-1] + np.diff(xs) / 2)[4:][np.diff(xs)[4:].argmax()]  # in the widest gap
    expected_ids = {id for id, (x, _) in positions.items() if x < right}
    tab.page.mouse.move(frame["left"] - 2, frame["top"] - 2)
    tab.page.mouse.down()
    tab.page.mouse.move(right, frame["bottom"] + 2, steps=3)
    tab.run_and_wait(tab.page.mouse.up)
    titles = tab.main.locator(".st-key-list-box-papers-region button:visible")
    expect(titles).to_have_count(len(expected_ids))
    assert set(titles.all_inner_texts()) == {
        paper.title for paper in project.library.get_papers(expected_ids)
    }

    concept = snapshot.taxonomy.children[snapshot.taxonomy.root][0]
    tab.run_and_wait(tab.select_option, "File them under", snapshot.taxonomy.label(concept))
    tab.click(f"File {len(expected_ids)} papers")
    assert {id: list(ids) for id, ids in topic.snapshot().active_overrides.examples.items()} == {
        id: [concept] for id in expected_ids
    }
    tab.run_and_wait(titles.first.click)
    expect(tab.page.get_by_role("dialog")).to_contain_text("filed")


def test_one_click_turns_void_into_concept_and_undo_reverses_it(tab, topic):
    hypothesis = topic.snapshot().hypotheses[0]
    tab.open("boxes", concept=hypothesis.context.anchor)
    tab.run_and_wait(tab.main.locator("aside .guess").get_by_text(f"{hypothesis.name}?", exact=True).click)
    expect(tab.main).to_contain_text(re.compile(f"{len(hypothesis.papers)} papers? in its void"))
    tab.click("Make it a concept")
    taxonomy = topic.snapshot().taxonomy
    (concept,) = (
        id for id in taxonomy.children[hypothesis.context.anchor] if taxonomy.label(id) == hypothesis.name
    )
    expect(tab.main.locator(f".child[data-id='{concept}']")).to_be_visible()
    assert count_papers(tab, f"[data-group='{concept}']") >= len(hypothesis.papers)
    assert len(topic.review.log()) == 1
    expect(tab.main.locator("aside")).to_be_visible()  # the panel has closed
    tab.click("Undo")
    expect(tab.main.locator(f".child[data-id='{concept}']")).to_have_count(0)
    expect(tab.main.locator(f".marker[data-id='{hypothesis.name}']")).to_be_visible()


def test_papers_arrive_before_their_box_forms(tab, topic):
    snapshots = topic.snapshot().lineage[1:]
    root = snapshots[0].taxonomy.root
    index, concept = next(
        (index, child)
        for index, (before, after) in enumerate(pairwise(snapshots))
        for child in after.taxonomy.children[root]
        if child not in before.taxonomy.concepts and len(after.points.ids) > len(before.points.ids) + 2
    )
    before_count, after_count = (len(snapshot.points.ids) for snapshot in snapshots[index : index + 2])
    tab.open("boxes", show="Over time")
    slider, box = (
        tab.main.get_by_role("slider", name="Time"),
        tab.main.locator(f".child[data-id='{concept}']"),
    )

    def seek(time):
        slider.evaluate(
            "(input, time) => { input.value = time; input.dispatchEvent(new Event('input')) }", time
        )
        return count_papers(tab), box.count()

    assert seek(index) == (before_count, 0)
    assert before_count < seek(index + 0.3)[0] < after_count
    assert seek(index + 0.599) == (after_count, 0)
    assert seek(index + 1) == (after_count, 1)
    expect(tab.main.locator("aside")).to_contain_text(f"At step {index + 2}")

    seek(len(snapshots) - 1.3)
    expect(tab.get_button("Play")).to_be_in_viewport(ratio=1)
    tab.get_button("Play").click()
    expect(slider).to_have_value(str(len(snapshots) - 1))
    expect(tab.get_button("Play")).to_be_visible()


def test_every_view_fits_the_window_with_legible_labels(tab, topic):
    snapshot = topic.snapshot()
    tab.open("boxes")
    for name in ("3-D", "Over time", "2-D"):
        assert_labels_are_legible(tab.select_tab(name))
        expect(tab.get_button("Coordinates as CSV")).to_be_in_viewport(ratio=1)
    tab.run_and_wait(tab.main.get_by_label("Vertical dimension").select_option, "5")
    tab.run_and_wait(tab.sidebar.get_by_role("slider").press, "ArrowLeft")
    expect(tab.main.locator(".axis").last).to_contain_text("Dimension 5 of")
    assert_labels_are_legible(tab)
    expect(tab.select_tab("All dimensions").main.locator(".xtick")).to_have_count(
        snapshot.boxes.centers.shape[1]
    )
    expect(tab.select_tab("What came true").main).to_contain_text("waiting names came true")


def test_released_step_has_heatmap_and_panel_follows_hypothesis(tab, project, tmp_path):
    project.restore(extract_store("format-1-full", tmp_path))
    tab.open("boxes", topic=SAMPLE_TOPIC, step=1, show="Hypotheses")
    tab.run_and_wait(tab.main.locator(".st-key-boxes-guess-Birdsong-recognition button:visible").click)
    panel, step_slider = tab.main.locator(".st-key-box-panel"), tab.sidebar.get_by_role("slider")
    expect(panel).to_contain_text("Nearest papers")
    expect(tab.get_button("Make it a concept")).to_have_count(0)  # not the latest step
    tab.run_and_wait(step_slider.press, "ArrowRight")
    expect(panel).to_contain_text("not yet")
    tab.run_and_wait(step_slider.press, "ArrowRight")
    expect(panel).to_contain_text(re.compile("came true.*Arrived in step 3 as “Birdsong recognition”"))

    tab.open("boxes", topic=SAMPLE_TOPIC, step=1)
    expect(tab.main.locator(".heatmap")).to_be_visible()
    expect(tab.main.locator("aside")).to_contain_text("A new branch")
    assert count_papers(tab) == 0
    assert_labels_are_legible(tab)
    box = tab.main.locator(".child").first
    concept = box.get_attribute("data-id")
    tab.run_and_wait(lambda: box.click(position={"x": 4, "y": 4}, force=True))
    assert get_query_params(tab)["concept"] == concept
