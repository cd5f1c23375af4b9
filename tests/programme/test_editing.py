from dataclasses import replace
from functools import cache

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gist.embeddings.factory import get_default_encoder
from gist.errors import GistError
from gist.programme import edits
from gist.programme.authors import find_author_conflicts
from gist.programme.building import build
from gist.programme.model import Shape, Submission, find_moves
from gist.programme.scheduling import schedule_sessions
from gist.programme.similarity import PaperSimilarity
from gist.project.project import Project
from tests.programme.conference import PAPERS, THEMES, assert_invariants

LATE_PAPER = Submission("late", "Spawning on coral reefs at night")


@cache
def build_programme():
    return build(PAPERS, Shape(6, 3, 5, tracks=4))


def get_similarity(programme):
    return PaperSimilarity(programme.papers.values(), get_default_encoder())


def replace_authors(programme, **authors):
    changed = {id: replace(programme.papers[id], authors=(name,)) for id, name in authors.items()}
    return replace(programme, papers={**programme.papers, **changed})


EDIT_KINDS = ["move", "swap", "withdraw", "add", "pin", "pin paper"]


def apply_edit(programme, kind, paper, partner, late_paper):
    session = programme.session_by_paper[partner].id
    return {
        "move": lambda: edits.move_paper(programme, get_similarity, paper, session),
        "swap": lambda: edits.swap_papers(programme, paper, partner),
        "withdraw": lambda: edits.withdraw_papers(programme, get_similarity, [paper]),
        "add": lambda: edits.add_papers(programme, get_similarity, [late_paper]),
        "pin": lambda: edits.pin_session(programme, session),
        "pin paper": lambda: edits.pin_papers(programme, [paper]),
    }[kind]()


def may_reject_edit(programme, kind, source, target):
    is_blocked = source == target or source.pinned or target.pinned
    is_at_limit = len(source.papers) <= programme.min_size or len(target.papers) >= programme.max_size
    is_full = all(s.pinned or len(s.papers) >= programme.max_size for s in programme.sessions)
    return {"move": is_blocked or is_at_limit, "swap": is_blocked, "add": is_full}.get(kind, False)


@example([(kind, index, 23 - index) for index, kind in enumerate(EDIT_KINDS)])
@given(st.lists(st.tuples(st.sampled_from(EDIT_KINDS), st.integers(0, 99), st.integers(0, 99)), max_size=12))
def test_random_edits_take_effect_and_preserve_papers_size_limits_and_pins(steps):
    programme = build_programme()
    for number, (kind, paper_index, partner_index) in enumerate(steps):
        before, ids = programme, sorted(programme.papers)
        paper, partner = ids[paper_index % len(ids)], ids[partner_index % len(ids)]
        source, target = before.session_by_paper[paper], before.session_by_paper[partner]
        late_paper = replace(LATE_PAPER, id=f"late{number}")
        try:
            programme = apply_edit(before, kind, paper, partner, late_paper)
        except GistError:
            assert may_reject_edit(before, kind, source, target)
            continue
        expected_papers = {id: p for id, p in before.papers.items() if (kind, id) != ("withdraw", paper)}
        assert programme.papers == expected_papers | ({late_paper.id: late_paper} if kind == "add" else {})
        assert kind not in ("move", "swap") or programme.session_by_paper[paper].id == target.id
        assert kind != "swap" or programme.session_by_paper[partner].id == source.id
        assert kind != "pin" or programme.session_by_paper[partner].pinned
        assert kind != "pin paper" or paper in programme.pinned_papers
        assert_invariants(programme)
        assert all(programme.get_size_excess(session) <= 0 for session in programme.sessions)
        assert kind == "withdraw" or not edits.find_worsened_sessions(before, programme)
        edited_ids = (
            {paper, partner} if kind == "swap" else {paper} if kind in ("move", "withdraw") else set()
        )
        for move in find_moves(before, programme):
            if move.source and move.paper not in edited_ids:
                assert move.paper not in before.pinned_papers
                assert not before.session_by_paper[move.paper].pinned


def test_withdraw_refills_undersized_session_and_undo_reverts_it(saved_programme):
    initial = saved_programme.get_current_version().programme
    assert [move.paper for move in saved_programme.withdraw_papers("r0").moves] == ["r0"]
    version = saved_programme.withdraw_papers("r1")
    assert [move.target for move in version.moves if move.paper != "r1"] == [THEMES["r"]]
    assert not saved_programme.problems()
    saved_programme.undo()
    assert saved_programme.undo().programme == initial
    with pytest.raises(GistError, match="nothing to undo"):
        saved_programme.undo()
    assert saved_programme.restore_version(version.number).programme == version.programme


def test_add_inserts_paper_into_its_theme_or_raises_error_when_full(saved_programme):
    assert [str(move) for move in saved_programme.add([LATE_PAPER]).moves] == [
        f"late ({LATE_PAPER.title}) joins “Coral Reefs”"
    ]
    saved_programme.undo()
    saved_programme.set_limits(5, 6)
    with pytest.raises(GistError, match="Raise the maximum to 7"):
        saved_programme.add([LATE_PAPER])


def test_misassigned_paper_is_weakest_fit_and_its_theme_is_best_alternative(saved_programme):
    saved_programme.move("b0", "coral reefs")
    assert "b0" not in {entry.paper.id for entry in saved_programme.weakest(50)}
    saved_programme.pin_paper("b0", False)
    [outlier] = saved_programme.weakest(1)
    assert (outlier.paper.id, outlier.alternatives[0].session.name) == ("b0", THEMES["b"])
    assert saved_programme.rank_sessions("b0")[0].name == THEMES["b"]


def test_forced_move_is_reported_as_size_violation(saved_programme):
    saved_programme.move("b0", THEMES["r"])
    assert len(saved_programme.move("m0", THEMES["r"], force=True).moves) == 1
    assert saved_programme.problems() == ["“Coral Reefs” has 8 papers; the limits are 5 to 7"]


def test_regroup_preserves_pinned_sessions(saved_programme):
    saved_programme.rename_session(THEMES["r"], "Under the Sea")
    pinned_session = saved_programme.pin_session("Under the Sea").programme.get_session("Under the Sea")
    programme = saved_programme.regroup(Shape(7, 3, 6)).programme
    assert_invariants(programme)
    assert (len(programme.sessions), programme.get_session("Under the Sea")) == (7, pinned_session)


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        ("move", ("nobody", "S1"), "Unknown paper id nobody"),
        ("move", ("b0", "Coral Reef"), "Did you mean “Coral Reefs”"),
        ("swap_papers", ("b0", "b1"), "both in"),
        ("rename_session", (THEMES["r"], " monetary  POLICY"), "already identifies"),
        ("rename_session", ("S1", " "), "Invalid name length 0"),
        ("add", ([PAPERS[0]],), "already in the programme"),
        ("withdraw_papers", [paper.id for paper in PAPERS], "Cannot withdraw all papers"),
        ("set_limits", (7, 9), "would need 28"),
        ("schedule", (1, 3), "can hold only 3. Specify 2 rooms, or 4 slots"),
        ("schedule", (["Hall", "hall"], 3), "Duplicate room name"),
        ("assign_slot", ("S1", "Monday", "Hall"), "Unknown slot"),
        ("restore_version", (9,), "no version 9"),
    ],
)
def test_invalid_edit_raises_error_and_adds_no_version(saved_programme, edit, arguments, message):
    with pytest.raises(GistError, match=message):
        getattr(saved_programme, edit)(*arguments)
    assert len(saved_programme.list_versions()) == 1


def test_concurrent_editors_do_not_overwrite_each_other(saved_programme, store_path):
    stale_version = saved_programme.rename_session("S1", "Mine").number
    Project(store_path).programmes.get_programme("forum").rename_session("S2", "Theirs")
    with pytest.raises(GistError, match="changed meanwhile"):
        saved_programme.undo(stale_version)
    assert {"Mine", "Theirs"} < {
        session.name for session in saved_programme.pin_session("S3").programme.sessions
    }


def test_submissions_are_not_in_library_and_are_deleted_with_programme(saved_programme, store_path):
    assert Project(store_path).library.count_papers() == 0
    with pytest.raises(GistError, match="read-only"):
        Project(store_path, read_only=True).programmes.get_programme("Forum").pin_session("S1")
    saved_programme.delete()
    with Project(store_path).database.read() as cursor:
        assert cursor.execute("FROM programme_papers").fetchall() == []


@given(st.permutations(range(6)))
def test_schedule_finds_the_conflict_free_assignment(order):
    """Every pair of sessions shares an author, except three pairs that can be scheduled in parallel."""
    programme = build_programme()
    first_paper_ids = [programme.sessions[index].papers[0] for index in order]
    papers = {
        id: replace(
            programme.papers[id],
            authors=tuple(f"{min(a, b)} {max(a, b)}" for b in range(6) if a // 2 != b // 2),
        )
        for a, id in enumerate(first_paper_ids)
    }
    programme = replace(programme, papers={**programme.papers, **papers})
    scheduled = schedule_sessions(programme, get_similarity(programme), 2, 3)
    assert_invariants(scheduled)
    assert find_author_conflicts(scheduled) == []


@pytest.mark.parametrize("name", ["jose nunez", "J. Núñez"])
def test_unavoidable_conflict_is_reported_across_author_name_variants(saved_programme, name):
    programme = replace_authors(
        saved_programme.get_current_version().programme, r0="José M. Núñez", b0=name, m0="TBA", p0="TBA"
    )
    [conflict] = find_author_conflicts(schedule_sessions(programme, get_similarity(programme), 4, ["Monday"]))
    assert (set(conflict.sessions), conflict.slot) == ({THEMES["r"], THEMES["b"]}, "Monday")


def test_schedule_separates_similar_sessions_and_is_idempotent():
    programme = build(PAPERS, Shape(8, 3, 3))
    scheduled = schedule_sessions(programme, get_similarity(programme), 4, 2)
    assert len({(session.slot, session.papers[0][0]) for session in scheduled.sessions}) == 8
    assert schedule_sessions(scheduled, get_similarity(programme), 4, 2) == scheduled
