import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sessions import VIS, score_programme
from gist.errors import GistError
from gist.interchange.reading import read_taxonomy
from gist.programme import grouping
from gist.programme.building import build
from gist.programme.model import Shape, Submission
from gist.programme.phrases import extract_phrases
from tests.programme.conference import PAPERS, THEMES, assert_invariants


@st.composite
def feasible_shapes(draw, max_papers):
    """Generate a paper count and a `Shape` that is feasible for it."""
    paper_count = draw(st.integers(1, max_papers))
    count = draw(st.integers(1, paper_count))
    min_size = draw(st.integers(1, paper_count // count))
    max_size = draw(st.integers(-(-paper_count // count), paper_count + 2))
    return paper_count, Shape(
        count, min_size, max_size, draw(st.none() | st.integers(1, count)), draw(st.integers(0, 9))
    )


def get_names_by_theme(programme):
    return {"".join(sorted({paper[0] for paper in s.papers})): s.name for s in programme.sessions}


def test_build_groups_papers_by_theme_and_names_sessions():
    assert get_names_by_theme(build(PAPERS, Shape(4, 4, 8))) == THEMES


@given(feasible_shapes(len(PAPERS)), st.sampled_from(["", "Same title", "!!!", "珊瑚礁の研究"]))
def test_build_partitions_papers_within_size_limits_with_unique_names(case, title):
    size, shape = case
    programme = build([replace(p, title=title or p.title) for p in PAPERS[:size]], shape)
    assert_invariants(programme)
    assert (len(programme.papers), len(programme.sessions)) == (size, shape.count)
    assert all(shape.min_size <= len(session.papers) <= shape.max_size for session in programme.sessions)
    assert shape.tracks in (None, len(programme.tracks))


@given(feasible_shapes(60))
def test_recursive_bisection_respects_size_limits(case):
    size, shape = case
    affinity = np.random.default_rng(shape.seed).uniform(-0.5, 0.5, (size, size)).astype(np.float32)
    affinity = np.triu(affinity, 1) + np.triu(affinity, 1).T
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grouping, "_MAX_ANNEALED_ITEMS", 20)
        sizes = np.bincount(grouping.partition_items(affinity, shape.count, shape.min_size, shape.max_size))
    assert len(sizes) == shape.count
    assert shape.min_size <= sizes.min() <= sizes.max() <= shape.max_size


def test_build_is_invariant_to_input_order():
    shuffled = random.Random(0).sample(PAPERS, len(PAPERS))
    assert build(shuffled, Shape(6, 3, 5)).sessions == build(PAPERS, Shape(6, 3, 5)).sessions


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (Shape(4, 2, 5), "24 papers, but 4 sessions of at most 5 can hold only 20. Request 5 to 12 sessions"),
        (Shape(5, 5, 7), "at least 5 would need 25. Request 4 sessions, or lower the minimum size to 4"),
        (Shape(4, 7, 5), "Invalid session size limits 7 to 5"),
        (Shape(0, 1, 5), "at least 1"),
        (Shape(4, 5, 7, tracks=5), "1 to 4 tracks"),
    ],
)
def test_infeasible_shape_raises_error_with_feasible_values(shape, message):
    with pytest.raises(GistError, match=message):
        build(PAPERS, shape)


def test_guide_taxonomy_supplies_only_matching_labels(tmp_path):
    labels = ["Reef ecology", "Electrochemical energy storage", "Knitting", "Opera"]
    (tmp_path / "guide.json").write_text(json.dumps({"name": "Science", "children": labels}))
    guided = get_names_by_theme(build(PAPERS, Shape(4, 4, 8), read_taxonomy(tmp_path / "guide.json")))
    assert "Reef Ecology" in guided["r"]
    assert (guided["m"], guided["p"]) == (THEMES["m"], THEMES["p"])


def test_phrase_extraction_excludes_verbs_adjectives_and_generic_heads():
    titles = ["Improving Augmented Reality for Surgeons", "Towards Augmented Reality: A Phonetic Approach"]
    first, second = extract_phrases([Submission("", title) for title in titles])
    assert "Augmented Reality" in {phrase.text for phrase in first} & {phrase.text for phrase in second}
    assert not {"Improving", "Towards", "Phonetic", "Approach"} & {
        word for phrase in first + second for word in phrase.text.split()
    }


def test_title_only_sessions_agree_with_vis_reference(shared_data):
    papers, reference_labels = VIS.load_blinded(shared_data, 0, titles_only=True)
    assert score_programme(build(papers, VIS.shape), reference_labels)["sessions' ARI"] > 0.05
