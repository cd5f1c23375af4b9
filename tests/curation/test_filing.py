"""Filing decisions on a small taxonomy, with fixed model assignments."""

import random

import pytest

from gist.curation.filing import FilingEditor
from gist.curation.undo import list_active_decisions
from gist.errors import GistError
from tests.curation.test_edits import INITIAL_EDGES, CurationHarness, build_taxonomy

MODEL_CONCEPTS = {"p": ["x", "b"], "q": ["a2"], "r": []}


@pytest.fixture
def harness():
    return CurationHarness(build_taxonomy(INITIAL_EDGES))


def apply_filing(harness, papers, action, *arguments):
    editor = FilingEditor(harness.editor, {id: id.upper() for id in papers}, MODEL_CONCEPTS.__getitem__)
    harness.apply_edit(getattr(editor, action)(*arguments))


def get_examples(harness):
    return harness.editor.active_overrides.build_constraints().examples


@pytest.mark.parametrize(
    ("papers", "action", "arguments", "expected"),
    [
        ("pqr", "file_papers", (["A2"],), {"p": ("a2",), "q": ("a2",), "r": ("a2",)}),
        ("p", "file_papers", (["A", "X", "x"],), {"p": ("x",)}),
        ("pr", "file_papers", (["A2"], True), {"p": ("a2", "x", "b"), "r": ("a2",)}),
        ("pq", "move_papers", ("A", "A1"), {"p": ("a1", "b"), "q": ("a1",)}),
        ("pr", "move_papers", ("root", "A"), {"p": ("a",), "r": ("a",)}),
        ("pq", "unfile_papers", ("A",), {"p": ("b",), "q": ()}),
        ("p", "unfile_papers", (), {"p": ()}),
    ],
)
def test_filing_is_one_decision_with_one_undo(harness, papers, action, arguments, expected):
    apply_filing(harness, papers, action, *arguments)
    assert (get_examples(harness), len(harness.log)) == (expected, 1)
    harness.undo_edit()
    assert get_examples(harness) == {}
    assert not harness.editor.active_overrides.build_constraints().retained


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("file_papers", (["root"],), "is the topic itself"),
        ("file_papers", ([],), "at least one concept"),
        ("file_papers", (["Nowhere"],), "no concept “Nowhere”"),
        ("move_papers", ("B", "A"), r"“Q” \(q\) is not filed under “B”"),
        ("unfile_papers", ("B",), r"“Q” \(q\) is not filed under “B”"),
        ("reset_papers", (), "No decision has filed or unfiled 2 papers"),
    ],
)
def test_invalid_filing_names_its_cause(harness, action, arguments, message):
    with pytest.raises(GistError, match=message):
        apply_filing(harness, "pq", action, *arguments)


def test_step_cannot_remove_a_concept_with_filed_papers(harness):
    apply_filing(harness, "q", "file_papers", ["X"])
    harness.apply_step(build_taxonomy("root>b"))
    assert get_examples(harness) == {"q": ("x",)}
    assert "x" in harness.taxonomy.depths


def test_filed_paper_follows_merge_then_retirements_and_their_undo(harness):
    apply_filing(harness, "q", "file_papers", ["A2"])
    history = [get_examples(harness)]
    for action, *names in (("merge", "A2", "X"), ("retire", "X"), ("retire", "A1"), ("retire", "A")):
        harness.apply_edit(getattr(harness.editor, action)(*names))
        history.append(get_examples(harness))
    assert history == [{"q": ("a2",)}, {"q": ("x",)}, {"q": ("a1",)}, {"q": ("a",)}, {}]
    for expected in reversed(history[:-1]):
        harness.undo_edit()
        assert get_examples(harness) == expected


def test_step_cannot_remove_the_parent_that_inherited_filed_papers(harness):
    apply_filing(harness, "q", "file_papers", ["X"])
    harness.apply_edit(harness.editor.retire("X"))
    harness.apply_step(build_taxonomy("root>b"))
    assert get_examples(harness) == {"q": ("a1",)}
    assert "a1" in harness.taxonomy.depths


def test_only_a_later_decision_on_the_same_paper_blocks_an_undo(harness):
    for paper, concept in ("pb", "qb", "qa"):
        apply_filing(harness, paper, "file_papers", [concept])
    with pytest.raises(GistError, match="A later decision depends"):
        harness.undo_edit(2)
    harness.undo_edit(1)
    harness.undo_edit()
    assert get_examples(harness) == {"q": ("b",)}


def test_earlier_filing_can_be_undone_after_its_concept_changes(harness):
    apply_filing(harness, "p", "file_papers", ["B"])
    harness.apply_edit(harness.editor.rename("B", "Bee"))
    apply_filing(harness, "q", "file_papers", ["Bee"])
    harness.undo_edit(1)
    assert get_examples(harness) == {"q": ("b",)}
    assert harness.taxonomy.label("b") == "Bee"


def test_reset_returns_paper_to_the_model_until_undone(harness):
    apply_filing(harness, "pq", "unfile_papers")
    apply_filing(harness, "pr", "reset_papers")
    assert get_examples(harness) == {"q": ()}
    harness.apply_step(build_taxonomy(INITIAL_EDGES))
    harness.undo_edit()
    assert get_examples(harness) == {"p": (), "q": ()}


@pytest.mark.parametrize("seed", range(40))
def test_examples_name_only_existing_concepts_after_random_decisions(harness, seed):
    generator, example_count = random.Random(seed), 0
    apply_filing(harness, "pq", "file_papers", ["X"])
    for _ in range(30):
        first, second = generator.choices(list(harness.taxonomy.concepts), k=2)
        numbers = [decision.number for decision in list_active_decisions(harness.log)]
        action = generator.choice(["file", "file", "merge", "move", "retire", "add", "undo", "undo", "step"])
        examples = get_examples(harness)
        assert {id for ids in examples.values() for id in ids} <= harness.taxonomy.depths.keys()
        example_count += len(examples)
        try:
            match action:
                case "file":
                    apply_filing(harness, generator.choice("pqr"), "file_papers", [first], True)
                case "merge" | "move":
                    harness.apply_edit(getattr(harness.editor, action)(first, second))
                case "retire":
                    harness.apply_edit(harness.editor.retire(first))
                case "add":
                    harness.apply_edit(harness.editor.add(generator.choice(["X", "New", "Other"]), first))
                case "undo":
                    harness.undo_edit(generator.choice([None, *numbers]))
                case "step":
                    harness.apply_step(build_taxonomy(generator.choice([INITIAL_EDGES, "root>b b>a2"])))
        except GistError:
            continue
    assert example_count
