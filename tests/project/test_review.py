"""Decisions through the facade, and their effect on later steps of the real model."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product

import pytest

from gist import GistError, Project
from gist.boxes.geometry import compute_containment
from gist.text.keys import make_name_key
from tests.curation.invariants import assert_invariants


def list_leaves(taxonomy):
    return [concept for concept, children in taxonomy.children.items() if not children]


def test_decisions_persist_in_later_steps_and_constrain_boxes(topic):
    topic.rewind(4)
    review, taxonomy = topic.review, topic.snapshot().taxonomy
    new_ids = {p.concept.id for p in review.queue() if not (p.previous_parents or p.is_removal)}
    new_leaves = [leaf for leaf in list_leaves(taxonomy) if leaf in new_ids]
    renamed, moved, merged, merge_target, rejected = new_leaves[:5]
    review.rename(renamed, "Custom label")
    review.move(moved, renamed)
    review.merge(merged, merge_target)
    review.reject(next(p for p in review.queue() if p.concept.id == rejected))
    assert moved in topic.snapshot().unfitted_ids
    topic.run()
    snapshot = topic.snapshot()
    updated, rows = snapshot.taxonomy, snapshot.boxes.rows
    assert updated.label(renamed) == "Custom label"
    assert updated.parents[moved] == [renamed]
    assert compute_containment(snapshot.boxes, rows[renamed], rows[moved]) > 0.9
    assert updated.find_concept_id(taxonomy.label(merged)) == merge_target
    names = {make_name_key(name) for concept in updated.concepts.values() for name in concept.names}
    assert not names & set(map(make_name_key, taxonomy.concepts[rejected].names))
    assert snapshot.retired_concepts[taxonomy.concepts[merged]] == merge_target
    assert not snapshot.unfitted_ids


def test_bulk_accept_of_subtree_is_reversed_by_one_undo(topic):
    review, taxonomy = topic.review, topic.snapshot().taxonomy
    subtree_root = max(taxonomy.children["root"], key=lambda concept: len(taxonomy.get_descendants(concept)))
    initial_queue = review.queue()
    selected = [p for p in review.queue(under=subtree_root) if not p.is_removal]
    assert {p.concept.id for p in selected} == {subtree_root} | taxonomy.get_descendants(subtree_root)
    review.accept(selected)
    assert len(review.queue()) == len(initial_queue) - len(selected)
    with pytest.raises(GistError, match="no longer in the queue"):
        review.reject(selected[0])
    review.undo()
    assert review.queue() == initial_queue
    assert [decision.action for decision in review.log()] == ["accept", "undo"]


def test_discarded_extraction_is_removed_from_evidence(topic):
    topic.rewind(5)
    paper = next(e.evidence[0].paper for e in topic.snapshot().taxonomy.edges if e.origin == "attested")

    def is_paper_quoted():
        return any(e.paper == paper for edge in topic.snapshot().taxonomy.edges for e in edge.evidence)

    topic.review.discard(paper)
    assert not is_paper_quoted()
    topic.advance()
    assert not is_paper_quoted()
    assert {
        entry.outcome for entry in topic.snapshot().relation_outcomes.values() if entry.paper == paper
    } == {"dropped"}


def test_promoted_candidate_persists_in_next_step(topic):
    topic.configure({"integration.size": 8})
    topic.rewind(0)
    topic.advance()
    candidate = topic.snapshot().waiting[0]
    topic.review.promote(candidate.concept.label)
    assert candidate not in topic.snapshot().waiting
    topic.advance()
    assert topic.snapshot().taxonomy.links[candidate.parent, candidate.concept.id].status == "accepted"


def test_concurrent_edits_from_threads_and_processes_are_all_saved(project, topic):
    script = "import gist, sys; (topic,) = gist.Project(sys.argv[1]).list_topics()\n"
    script += "for n in range(4): topic.review.add(f'Process {n}', 'root')"
    with (
        subprocess.Popen([sys.executable, "-c", script, project.database.path]) as process,
        ThreadPoolExecutor(3) as executor,
    ):
        list(
            executor.map(
                lambda n: Project(project.database.path).list_topics()[0].review.add(f"Thread {n}", "root"),
                range(6),
            )
        )
    assert process.returncode == 0
    labels = {concept.label for concept in topic.snapshot().taxonomy.concepts.values()}
    assert {f"Process {n}" for n in range(4)} | {f"Thread {n}" for n in range(6)} <= labels
    assert [decision.number for decision in topic.review.log()] == list(range(1, 11))


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_undos_rewinds_and_steps_preserve_invariants(topic, seed):
    rng, review = random.Random(seed), topic.review
    topic.rewind(2)
    for iteration in range(36):
        first_id, second_id = rng.sample(list(topic.snapshot().taxonomy.concepts), 2)
        proposals = rng.sample(queue := review.queue(), min(len(queue), 1))
        action, *arguments = rng.choice(
            [
                *product((review.accept, review.reject, review.defer), proposals),
                (review.move, first_id, second_id),
                (review.merge, first_id, second_id),
                (review.retire, first_id),
                (review.rename, first_id, f"Name {iteration}"),
                (review.insert_parent, f"Group {iteration}", [first_id]),
                (review.undo,),
            ]
        )
        with suppress(GistError):
            action(*arguments)
        if iteration % 9 == 8:
            topic.advance()
        if iteration == 20:
            topic.rewind(1)
        assert_invariants(topic.snapshot().taxonomy, topic.snapshot().active_overrides)
    assert len(review.log()) > 20
    assert (
        Project(topic.store.database.path).list_topics()[0].snapshot().taxonomy == topic.snapshot().taxonomy
    )


def test_check_uses_max_children_setting(topic):
    topic.configure({"integration.max_children": 3})
    children = topic.snapshot().taxonomy.children
    reported_ids = {finding.concept for finding in topic.review.check() if finding.check == "crowded parent"}
    assert reported_ids == {concept for concept in children if len(children[concept]) > 3} != set()


def test_get_taxonomy_before_spans_steps(topic):
    topic.rewind(6)
    topic.review.add("Kites", "root")
    expected = topic.snapshot().taxonomy
    decision = topic.review.retire("Kites")
    topic.advance()
    assert topic.snapshot().get_taxonomy_before(decision) == expected
