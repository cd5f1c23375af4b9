import re
from html import unescape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gist.charts.graph import (
    MAX_CONCEPTS,
    add_removed_concepts,
    count_legible_levels,
    extract_changed_paths,
    extract_subtree,
    render_graph,
)
from gist.charts.layout import ROW_HEIGHT, compute_layout
from gist.taxonomy.diff import diff_taxonomies
from gist.taxonomy.model import Concept, Edge, Taxonomy
from pages.widgets.quotes import render_highlights
from pages.widgets.text import escape_markdown

MARKUP = st.text(st.sampled_from("ab 1*#_`[]()!<>&:/@.-$\\\n"), max_size=60)


def build_tree(parents):
    """Return a tree in which the parent of concept n is `parents[n - 1]`; 0 is the root."""
    concepts = [Concept(str(n), f"Concept {n}") for n in range(len(parents) + 1)]
    return Taxonomy.from_concepts(
        concepts, [Edge(str(p), str(n), "attested") for n, p in enumerate(parents, 1)], "0"
    )


TREES = st.lists(st.integers(0, 30), max_size=25).map(
    lambda ns: build_tree([n % i for i, n in enumerate(ns, 1)])
)


@given(MARKUP)
def test_escaped_markdown_renders_literally(text):
    html = MarkdownIt().renderInline(escape_markdown(text))
    assert "<" not in html
    assert unescape(html).replace("\u2060", "") == " ".join(text.split())


@given(MARKUP, st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=4))
def test_highlighting_adds_only_its_tags_and_removes_only_markup(text, spans):
    html = re.sub(
        r'</?b>|</mark>|<mark style="--colour:red">', "", render_highlights(text, dict.fromkeys(spans, "red"))
    )
    assert "<" not in html
    assert re.sub("[#* ]", "", unescape(html)) == re.sub("[#* ]", "", text)


def test_highlight_spans_emphasis():
    html = render_highlights("## Traps\n**Cameras.** They help.", {(11, 19): "red"})
    assert html == '<b>Traps</b>\n<mark style="--colour:red"><b>Cameras.</b></mark> They help.'


@given(TREES, st.lists(TREES, max_size=3))
def test_layout_puts_children_outside_parents_without_overlap(visible, history):
    anchors = compute_layout(visible, history, 1000, 600).anchors
    for edge in visible.edges:
        assert abs(anchors[edge.child][0]) > abs(anchors[edge.parent][0])
    for a in visible.concepts:
        for b in visible.concepts:
            assert (
                a == b or anchors[a][0] != anchors[b][0] or abs(anchors[a][1] - anchors[b][1]) >= ROW_HEIGHT
            )


def test_layout_is_stable_across_steps():
    steps = [build_tree([0, 0]), build_tree([0, 0, 1, 1]), build_tree([0, 0, 1, 1, 2, 0])]
    first_layout, *later_layouts = (compute_layout(step, steps, 1000, 600) for step in steps)
    assert all(other == first_layout for other in later_layouts)


def test_large_taxonomy_is_truncated_to_legible_levels():
    taxonomy = build_tree([n // 10 for n in range(2000)])
    visible = extract_subtree(taxonomy, "0", count_legible_levels(taxonomy, "0"))
    assert len(visible.concepts) == 111 <= MAX_CONCEPTS


@given(TREES, TREES)
def test_change_graph_contains_every_changed_concept(before, after):
    changes = diff_taxonomies(before, after)
    visible = extract_changed_paths(add_removed_concepts(after, changes), changes)
    assert {change.concept for change in changes} <= visible.depths.keys() == visible.concepts.keys()
    assert compute_layout(visible, [before, after], 1000, 600).anchors.keys() >= visible.concepts.keys()


def test_change_graph_contains_only_top_level_and_changed_path():
    parents = [n // 10 for n in range(2000)]
    before, after = build_tree(parents), build_tree([*parents, 1500])
    visible = extract_changed_paths(after, diff_taxonomies(before, after))
    assert visible.concepts.keys() == {*after.children["0"], *after.get_root_path("2001")}


def test_graph_escapes_labels_and_loads_no_external_resource():
    html = render_graph(Taxonomy.create_empty("</script><img src=x>")).html
    assert "<img src=x>" not in html
    assert not re.search(r"<(script|link)[^>]+(src|href)=", html)
