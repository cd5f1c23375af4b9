"""The curation engine on a small taxonomy, with a stub for the model's next step."""

import datetime
import random
from collections import Counter

import pytest

from gist.curation import integrity, review_actions
from gist.curation.decisions import ActiveOverrides
from gist.curation.editor import Editor
from gist.curation.overlay import apply_overrides
from gist.curation.proposals import list_proposals
from gist.curation.undo import list_active_decisions, undo_decision
from gist.errors import GistError
from gist.taxonomy.diff import diff_taxonomies
from gist.taxonomy.model import Concept, Edge, Evidence, Taxonomy
from tests.curation.invariants import assert_invariants


def build_taxonomy(edges, papers=("p1",), **synonyms):
    links = [link.split(">") for link in edges.split()]
    ids = dict.fromkeys(["root", *(end for link in links for end in link)])
    return Taxonomy.from_concepts(
        [Concept(id, id.upper(), synonyms.get(id, ())) for id in ids],
        [Edge(p, c, "attested", evidence=tuple(Evidence(paper, c) for paper in papers)) for p, c in links],
    )


class CurationHarness:
    def __init__(self, taxonomy):
        self.log, self.history, self.since = [], [()], 0
        self.saved = self.previous = Taxonomy.create_empty("ROOT")
        self.taxonomy_before = {}
        self.apply_step(taxonomy)

    @property
    def editor(self):
        active_overrides = ActiveOverrides(self.log, self.since)
        return Editor(apply_overrides(self.saved, active_overrides), active_overrides)

    @property
    def taxonomy(self):
        return self.editor.taxonomy

    @property
    def edge_labels(self):
        label = self.taxonomy.label
        return {f"{label(p)}>{label(c)}".lower() for p, c in self.taxonomy.links}

    def get_queue(self):
        return list_proposals(self.taxonomy, self.previous, self.history, self.editor.active_overrides)

    def get_proposal(self, concept):
        return next(p for p in self.get_queue() if p.concept.id == concept)

    def apply_edit(self, edit):
        self.taxonomy_before[len(self.log) + 1] = self.taxonomy
        self.log.append(
            self.editor.active_overrides.create_decision(edit, self.taxonomy, 0, datetime.datetime.min)
        )

    def undo_edit(self, number=None):
        self.apply_edit(
            undo_decision(self.log, self.taxonomy, number, lambda d: self.taxonomy_before[d.number])
        )

    def apply_step(self, proposed, merge_targets=None):
        self.previous, self.since = self.taxonomy, len(self.log)
        self.saved = apply_overrides(proposed, ActiveOverrides(self.log, self.since))
        self.history.append(diff_taxonomies(self.previous, self.saved, merge_targets))


INITIAL_EDGES = "root>a root>b a>a1 a>a2 a1>x"


@pytest.fixture
def harness():
    return CurationHarness(build_taxonomy(INITIAL_EDGES, a2=("Second",)))


@pytest.mark.parametrize(
    ("action", "arguments", "expected"),
    [
        ("add", ("New", "B"), INITIAL_EDGES + " b>new"),
        ("move", ("A1", "B"), "root>a root>b b>a1 a>a2 a1>x"),
        ("move", ("A1", "B", True), INITIAL_EDGES + " b>a1"),
        ("merge", ("A1", "B"), "root>a root>b a>a2 b>x"),
        ("merge", ("A", "A1"), "root>a1 root>b a1>a2 a1>x"),
        ("merge", ("A1", "A"), "root>a root>b a>a2 a>x"),
        ("split", ("A2", "second"), INITIAL_EDGES + " a>second"),
        ("retire", ("A",), "root>a1 root>a2 root>b a1>x"),
        ("insert_parent", ("G", ["A1", "A2"]), "root>a root>b a>g g>a1 g>a2 a1>x"),
        ("rename", ("B", "Bee"), "root>a root>bee a>a1 a>a2 a1>x"),
    ],
)
def test_undo_reverts_each_edit(harness, action, arguments, expected):
    before = harness.taxonomy
    harness.apply_edit(getattr(harness.editor, action)(*arguments))
    assert harness.edge_labels == set(expected.split())
    harness.undo_edit()
    assert (harness.taxonomy.concepts, harness.taxonomy.links) == (before.concepts, before.links)


@pytest.mark.parametrize(
    ("action", "arguments", "reason"),
    [
        ("move", ("A", "X"), "cycle: “X” is a descendant of “A”"),
        ("move", ("A", "A"), "its own parent"),
        ("merge", ("A", "A"), "into itself"),
        ("merge", ("A", "X"), "cycle"),
        ("retire", ("ROOT",), "the topic itself"),
        ("add", ("seconds", "B"), "already names “A2”"),
        ("add", (" \n", "B"), "needs a name"),
        ("insert_parent", ("G", ["A1", "B"]), "same parent"),
        ("rename", ("Nothing", "Z"), "no concept “Nothing”"),
    ],
)
def test_invalid_edit_raises_error_with_reason(harness, action, arguments, reason):
    with pytest.raises(GistError, match=reason):
        getattr(harness.editor, action)(*arguments)


def test_rejected_concept_is_banned_under_its_synonyms(harness):
    harness.apply_edit(review_actions.reject_proposal(harness.editor, harness.get_proposal("a2")))
    harness.apply_step(build_taxonomy("root>a root>b b>second second>y"))
    assert harness.edge_labels == {"root>a", "root>b", "b>y"}


def test_rejected_move_restores_parent_in_later_steps(harness):
    moved = build_taxonomy("root>a root>b a>a1 b>a2 a1>x")
    harness.apply_step(moved)
    assert harness.get_proposal("a2").kind == "move"
    harness.apply_edit(review_actions.reject_proposal(harness.editor, harness.get_proposal("a2")))
    harness.apply_step(moved)
    assert harness.edge_labels == set(INITIAL_EDGES.split())


def test_rejected_merge_restores_both_concepts(harness):
    harness.apply_step(build_taxonomy("root>a root>b a>a1 a1>x", a1=("A2", "Second")), {"a2": "a1"})
    harness.apply_edit(review_actions.reject_proposal(harness.editor, harness.get_proposal("a2")))
    assert harness.edge_labels == set(INITIAL_EDGES.split())
    assert harness.taxonomy.concepts["a1"].synonyms == ()


def test_deferred_edge_is_proposed_again_only_with_new_paper(harness):
    harness.apply_edit(review_actions.defer_proposals(harness.editor, [harness.get_proposal("b")]))
    harness.apply_step(build_taxonomy(INITIAL_EDGES))
    assert harness.get_proposal("b").edge.status == "deferred"
    harness.apply_step(build_taxonomy(INITIAL_EDGES, papers=("p1", "p2")))
    assert harness.get_proposal("b").edge.status == "proposed"


def test_accepted_edge_overrides_model_and_gains_new_evidence(harness):
    harness.apply_edit(
        review_actions.accept_proposals(
            harness.editor, [harness.get_proposal("x"), harness.get_proposal("b")]
        )
    )
    harness.apply_step(build_taxonomy("root>b root>x x>a1", papers=("p1", "p2")))
    links = harness.taxonomy.links
    assert (links["a1", "x"].status, links["root", "b"].status, links["root", "b"].support) == (
        "accepted",
        "accepted",
        2,
    )
    assert ("x", "a1") not in links


def test_undo_applies_after_later_step(harness):
    harness.apply_edit(harness.editor.retire("A1"))
    harness.apply_step(build_taxonomy(INITIAL_EDGES))
    harness.undo_edit()
    assert harness.edge_labels == set(INITIAL_EDGES.split())


@pytest.mark.parametrize("is_accepted", [False, True])
@pytest.mark.parametrize(
    "build_edit",
    [
        lambda harness: harness.editor.retire("A1"),
        lambda harness: harness.editor.merge("A1", "A2"),
        lambda harness: harness.editor.move("X", "A2"),
        lambda harness: harness.editor.insert_parent("Group", ["X"]),
    ],
    ids=["retire", "merge", "move", "group"],
)
def test_undo_removes_parent_added_by_later_step(harness, build_edit, is_accepted):
    if is_accepted:
        harness.apply_edit(review_actions.accept_proposals(harness.editor, [harness.get_proposal("x")]))
    harness.apply_edit(build_edit(harness))
    harness.apply_step(build_taxonomy("root>a root>b a>a1 a>a2 b>x"))
    harness.undo_edit()
    assert harness.edge_labels == set(INITIAL_EDGES.split())


def test_undo_keeps_second_parent_that_predates_decision():
    harness = CurationHarness(build_taxonomy(f"{INITIAL_EDGES} b>x"))
    harness.apply_edit(harness.editor.retire("A1"))
    harness.apply_step(build_taxonomy("root>a root>b a>a2 b>x a2>x"))
    harness.undo_edit()
    assert harness.edge_labels == {*INITIAL_EDGES.split(), "b>x"}


def test_undo_keeps_new_parent_if_previous_parent_was_removed(harness):
    harness.apply_edit(harness.editor.move("X", "A2"))
    harness.apply_step(build_taxonomy("root>a root>b a>a2 b>x"))
    harness.undo_edit()
    assert set(harness.taxonomy.parents["x"]) == {"b"}


def test_undo_fails_if_later_decision_depends_on_it(harness):
    harness.apply_edit(harness.editor.add("New", "B"))
    harness.apply_edit(harness.editor.rename("A2", "Other"))
    harness.apply_edit(harness.editor.move("X", "New"))
    with pytest.raises(GistError, match="Moved “X”"):
        harness.undo_edit(1)
    harness.undo_edit(2)
    assert "a>a2" in harness.edge_labels


def test_undo_retains_accepted_sibling_and_its_parent(harness):
    for sibling in ("a1", "a2"):
        harness.apply_edit(review_actions.accept_proposals(harness.editor, [harness.get_proposal(sibling)]))
    harness.undo_edit(1)
    harness.apply_step(build_taxonomy("root>b"))
    assert harness.edge_labels == {"root>a", "root>b", "a>a2"}


def test_queue_is_sorted_by_affected_count(harness):
    assert [p.concept.id for p in harness.get_queue()][:2] == ["a", "a1"]


def test_integrity_check_reports_structural_findings():
    taxonomy = build_taxonomy("root>a a>b root>b c>d d>c", b=("A",))
    assert {f.check for f in integrity.check_integrity(taxonomy, 12)} == {
        "cycle",
        "orphan",
        "redundant edge",
        "shared name",
        "only child",
    }


def build_random_taxonomy(rng):
    ids = ["root", *rng.sample("abcdefghij", 7)]
    return build_taxonomy(
        " ".join(f"{rng.choice(ids[:n])}>{id}" for n, id in enumerate(ids) if n), (f"p{rng.randrange(3)}",)
    )


def build_random_edit(harness, rng):
    editor, queue = harness.editor, harness.get_queue()
    first, second = (rng.choice(list(editor.taxonomy.concepts)) for _ in "ab")
    name, selected = f"name{rng.randrange(12)}", rng.sample(queue, min(2, len(queue)))
    actions = [
        lambda: editor.add(name, first),
        lambda: editor.propose(name, first, 0.5),
        lambda: editor.rename(first, name),
        lambda: editor.move(first, second, rng.random() < 0.3),
        lambda: editor.merge(first, second),
        lambda: editor.split(first, (*editor.find_concept(first).synonyms, "none")[0]),
        lambda: editor.retire(first),
        lambda: editor.insert_parent(name, editor.taxonomy.children[first][:2]),
        lambda: review_actions.accept_proposals(editor, selected),
        lambda: review_actions.defer_proposals(editor, selected),
    ]
    return rng.choice(
        actions + [lambda: review_actions.reject_proposal(editor, selected[0])] * 2 * bool(selected)
    )()


def apply_random_operation(harness, rng):
    """Apply a step, an undo or an edit, and return its action name, or "error"."""
    before, draw = harness.taxonomy, rng.random()
    if draw < 0.15:
        harness.apply_step(build_random_taxonomy(rng))
        return "step"
    try:
        if draw < 0.3 and list_active_decisions(harness.log):
            harness.undo_edit(rng.choice(list_active_decisions(harness.log)).number)
        else:
            harness.apply_edit(build_random_edit(harness, rng))
    except GistError:
        assert harness.taxonomy == before
        return "error"
    action = harness.log[-1].action
    if draw > 0.85:
        harness.undo_edit()
        assert harness.taxonomy.concepts == before.concepts
        assert {link: e.status for link, e in harness.taxonomy.links.items()} == {
            link: e.status for link, e in before.links.items()
        }
    return action


def test_random_edits_undos_and_steps_preserve_dag_and_overrides():
    action_counts = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        harness = CurationHarness(build_random_taxonomy(rng))
        for _ in range(30):
            action_counts[apply_random_operation(harness, rng)] += 1
            assert_invariants(harness.taxonomy, harness.editor.active_overrides)
    assert action_counts.pop("error") < action_counts.total() / 2
    assert set(action_counts) == {
        *("add", "propose", "rename", "move", "link", "merge", "split", "retire", "group"),
        *("accept", "defer", "reject", "undo", "step"),
    }
