import datetime

import numpy as np
import pytest

from gist import Project
from gist.assignment.result import PaperAssignments
from gist.boxes.geometry import Boxes, Points
from gist.charts.box_data import Frame, Viewport, build_chart_data, list_papers_in_region
from gist.charts.box_intervals import plot_intervals
from gist.charts.box_priors import add_priors
from gist.charts.box_scene import add_papers, assign_colours, build_scene, count_false_overlaps, select_axes
from gist.corpus.paper import Paper
from gist.emergence.values import Context, Hypothesis
from gist.taxonomy.model import Concept, Edge, Taxonomy
from tests.store.test_released import extract_store

POINTS = Points(tuple("wxyz"), np.array([[-3, -3, 0], [-2, -2, 3], [2, 2, 0], [3, 3, 1]], np.float32))
PAPERS = [Paper(id, id.upper(), datetime.date(2024, 12 - row, 1)) for row, id in enumerate(POINTS.ids)]
VOID = Hypothesis("void", Context("expansion", "p"), (2.5, 2.5, 0.5), (1, 1, 1), 1.0, ("y",))


def build_taxonomy(*links):
    ids = dict.fromkeys(id for link in links for id in link)
    return Taxonomy.from_concepts(
        [Concept(id, id) for id in ids], [Edge(*link, "attested") for link in links], links[0][0]
    )


def build_boxes(ids, centers, offsets):
    return Boxes(tuple(ids), np.array(centers, np.float32), np.array(offsets, np.float32))


def build_root_scene(taxonomy, boxes, points=None, hypotheses=()):
    colours = assign_colours(taxonomy.root, [taxonomy])
    return build_scene(taxonomy, boxes, points, hypotheses, taxonomy.root, colours)


def build_paper_scene(concepts, hypotheses=(), parent_offset=4):
    """Return a scene with the first papers of `POINTS` filed under `concepts`. Only p and a have boxes."""
    taxonomy, points = build_taxonomy("pa", "pb"), POINTS.take(POINTS.ids[: len(concepts)])
    boxes = build_boxes("pa", [[0, 0, 0], [-2.5, -2.5, 0]], [[parent_offset] * 3, [1] * 3])
    probabilities = np.array([[column == id for column in taxonomy.depths] for id in concepts], np.float32)
    assignments = PaperAssignments(taxonomy, points.ids, probabilities, np.zeros(len(concepts), bool))
    scene = build_root_scene(taxonomy, boxes, points, hypotheses)
    return add_papers(scene, assignments, assign_colours("p", [taxonomy]))


def build_frames(*scenes, papers=PAPERS):
    frames = [
        Frame(scene, Viewport.from_scenes(scene, scenes, (0, 1)), step, None)
        for step, scene in enumerate(scenes, 1)
    ]
    return build_chart_data(frames, papers)["frames"]


def test_scene_reports_containment_and_false_overlaps():
    boxes = build_boxes("pab", [[1, 1, 1], [0, 0, -1], [0.5, 0.5, 4.5]], [[4] * 3, [1] * 3, [1] * 3])
    scene = build_root_scene(build_taxonomy("pa", "pb", "pc"), boxes)
    assert [(child.id, child.containment) for child in scene.children] == [("a", 1), ("b", 0.75)]
    assert build_frames(scene, papers=[])[0]["children"][0]["low"] == [-0.5, -0.5]
    assert (count_false_overlaps(scene, (0, 1)), count_false_overlaps(scene, (0, 2))) == (1, 0)
    assert select_axes([scene], 2) == (0, 2)


def test_axes_minimize_overlap_if_boxes_overlap_on_every_axis():
    boxes = build_boxes("pab", [[0] * 4, [0] * 4, [0.1, 1.5, 0.5, 1.9]], [[4] * 4, [1] * 4, [1] * 4])
    assert select_axes([build_root_scene(build_taxonomy("pa", "pb"), boxes, POINTS)], 3) == (1, 3, 2)


def test_heavily_overlapping_children_are_outline_only():
    offsets, taxonomy = [[9, 9], [4, 1], [3, 2], [2, 3], [1, 4]], build_taxonomy("pa", "pb", "pc", "pd")
    for spacing in (0, 9):
        boxes = build_boxes("pabcd", [[spacing * row, 0] for row in range(5)], offsets)
        assert {child.outline_only for child in build_root_scene(taxonomy, boxes).children} == {not spacing}


def test_colours_are_stable_and_distinct_among_siblings():
    history = [
        build_taxonomy(*(("p", f"c{n}") for n in (0, *range(start, start + 11)))) for start in (1, 6, 11)
    ]
    colours = assign_colours("p", history)
    assert assign_colours("p", history[:1]).items() <= colours.items()
    assert all(len({colours[child] for child in taxonomy.children["p"]}) == 12 for taxonomy in history)


def test_table_counts_held_papers_over_all_dimensions():
    scene = build_paper_scene("aapp", [VOID])
    assert scene.groups == {"w": "a", "x": "a", "y": "void", "z": ""}
    assert [(row["label"], *row["cells"]) for row in build_frames(scene)[0]["table"]["rows"]] == [
        ("a", "2", "50%", "100%"),  # x is inside on the displayed axes only
        ("void?", "1", "", ""),
        ("Other papers", "1", "", ""),
    ]


def test_untrained_child_is_drawn_around_its_papers():
    box = build_paper_scene("aabb").children[-1]
    assert (box.id, box.containment) == ("b", None)
    assert [*box.low, *box.high] == pytest.approx([1.84, 1.84, -0.16, 3.16, 3.16, 1.16])


def test_region_lists_its_papers_central_first():
    scene = build_paper_scene("aapp")
    viewport, region = Viewport.from_scenes(scene, [scene], (0, 1)), {"low": [-0.6, -0.6], "high": [1, 1]}
    assert list_papers_in_region(scene, viewport, region) == ["y", "z", "x"]


def test_animation_has_fixed_viewport_and_papers_in_date_order():
    first, second = build_frames(build_paper_scene("aap", [VOID]), build_paper_scene("aabb", parent_offset=8))
    assert first["parent"]["high"][0] == pytest.approx(second["parent"]["high"][0] / 2, abs=1e-3)
    assert (first["papers"]["indexes"], second["papers"]["indexes"]) == ([1, 2, 3], [0, 1, 2, 3])  # by date
    assert first["papers"]["coordinates"][0] == second["papers"]["coordinates"][0][1:]


def test_released_step_has_its_probabilities_and_heatmap(tmp_path):
    snapshot = Project(extract_store("format-1", tmp_path)).topic("Wildlife Monitoring").snapshot(1)
    scene = build_root_scene(snapshot.taxonomy, snapshot.boxes, snapshot.points, snapshot.hypotheses)
    scene = add_priors(scene, snapshot.priors, snapshot.taxonomy, snapshot.boxes)
    assert sum(prior.context.prior for prior in snapshot.priors) == pytest.approx(1)
    assert all(child.probability > 0 for child in scene.children)
    (frame,) = build_frames(scene, papers=[])
    lows, highs = map(Viewport.from_scenes(scene, [scene], (0, 1)).project, scene.samples)
    coverage = ((lows <= (0.5, -0.5)) & (highs >= (0.5, -0.5))).all(axis=1).mean()
    assert frame["heatmap"][20][60] == pytest.approx(scene.parent.probability * coverage, abs=1e-6)
    assert coverage > 0


def test_label_markup_is_escaped_in_intervals():
    label = '<a href="x">link</a>'
    scene = build_root_scene(
        build_taxonomy(("p", label)), build_boxes(["p", label], [[0, 0]] * 2, [[2, 2], [1, 1]])
    )
    figure_text = str(plot_intervals(scene).to_plotly_json())
    assert "&lt;a href" in figure_text and "<a href" not in figure_text
