"""A topic's paper assignments: their consumers, their cache and the filing decisions."""

import json

import numpy as np
import pytest

from gist import GistError, Project
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.project import step_indexes


@pytest.fixture
def scored_trees(monkeypatch):
    """The taxonomy of each call that the cache makes to `assign_papers`."""
    trees, assign_papers = [], step_indexes.assign_papers

    def record_call(taxonomy, *arguments):
        trees.append(taxonomy)
        return assign_papers(taxonomy, *arguments)

    monkeypatch.setattr(step_indexes, "assign_papers", record_call)
    return trees


def export_papers(topic, **options):
    concepts = json.loads(topic.exports.render("json", **options))["concepts"]
    return {concept["id"]: concept["papers"] for concept in concepts}


def add_concept(topic, label):
    topic.review.add(label, topic.name)
    return topic.snapshot().taxonomy.find_concept_id(label)


def test_export_search_and_overview_share_one_assignment(project, topic):
    assignments, exported = topic.get_assignments(), export_papers(topic)
    assert assignments.is_assigned.any(axis=1).mean() > 0.5
    assert set().union(*exported.values()) == {entry.paper for entry in topic.snapshot().papers}
    for concept in assignments.concept_ids:
        assert set(exported[concept]) == set(assignments.list_direct_papers(concept))
        hits = project.search.browse_concept(topic, concept, limit=100).hits
        assert len(hits) == assignments.paper_counts[concept]
        assert all(list(hit.concepts) == project.search.index(topic).concepts(hit.id) for hit in hits)
    for group in topic.exports.overview().groups:
        assert {paper.id for paper in group.papers} <= set(assignments.list_papers(group.concept))


def test_accepted_export_lists_papers_under_nearest_accepted_ancestor(topic):
    assignments = topic.get_assignments()
    taxonomy = assignments.taxonomy
    branch = max(taxonomy.children[taxonomy.root], key=lambda id: len(taxonomy.children[id]))
    topic.review.accept([proposal for proposal in topic.review.queue() if proposal.concept.id == branch])
    exported = export_papers(topic, accepted_only=True)
    assert exported[branch] == assignments.list_papers(branch) != assignments.list_direct_papers(branch)
    assert sorted(exported[branch] + exported[taxonomy.root]) == sorted(assignments.paper_ids)


def test_quoted_paper_is_not_filed_for_its_mention(topic):
    assignments = topic.get_assignments()
    is_filed = [
        evidence.paper in assignments.list_papers(edge.child)
        for edge in assignments.taxonomy.edges
        for evidence in edge.evidence
    ]
    assert 0 < sum(is_filed) < len(is_filed)


def test_read_only_project_loads_assignments_without_encoder(project, topic, scored_trees, monkeypatch):
    paper = topic.snapshot().papers[0].paper
    topic.review.unfile_papers(paper)
    expected = topic.get_assignments()
    monkeypatch.setattr(OnnxEncoder, "encode", lambda *_: pytest.fail("The encoder was used."))
    reopened = Project(project.path, read_only=True).topic(topic.name)
    assert np.array_equal(reopened.get_assignments().probabilities, expected.probabilities)
    assert reopened.describe_papers(expected.paper_ids) == topic.describe_papers(expected.paper_ids)
    assert paper in export_papers(reopened)["root"]
    assert reopened.get_assignments(2).paper_ids and not reopened.get_assignments(0).paper_ids
    assert len(scored_trees) == 1


def test_read_only_project_scores_an_edit_in_memory(project, topic):
    concept = add_concept(topic, "Bears")
    content, reopened = project.path.read_bytes(), Project(project.path, read_only=True).topic(topic.name)
    papers = reopened.get_assignments().list_papers(concept)
    with pytest.raises(GistError, match="read-only"):
        reopened.review.unfile_papers(papers)
    assert project.path.read_bytes() == content
    assert papers == topic.get_assignments().list_papers(concept) != []


def test_accept_defer_and_undo_do_not_score_again(project, topic, scored_trees):
    expected = export_papers(topic)
    topic.review.defer(topic.review.queue()[0])
    topic.review.accept(topic.review.queue())
    assert (export_papers(topic), scored_trees) == (expected, [])
    add_concept(topic, "Bears")
    assert export_papers(topic) != expected
    topic.review.undo()
    assert export_papers(Project(project.path).topic(topic.name)) == expected
    assert len(scored_trees) == 1


def test_store_retains_four_results_per_step_and_other_weights_miss(
    project, topic, scored_trees, monkeypatch
):
    for index in range(5):
        monkeypatch.setattr("gist.assignment.serialization._hash_weights", str(index).strip)
        Project(project.path).topic(topic.name).get_assignments()
    with project.database.read() as cursor:
        rows = cursor.execute("FROM step_assignments WHERE step = ?", [topic.snapshot().step.id]).fetchall()
    assert (len(scored_trees), len(rows)) == (5, 4)


def test_filed_papers_are_examples_for_the_others_at_once(topic):
    concept, assignments = add_concept(topic, "Project Z"), topic.get_assignments()
    source = max(assignments.concept_ids[1:], key=lambda id: len(assignments.list_direct_papers(id)))
    held_out, *examples = assignments.list_direct_papers(source)
    topic.review.move_papers(examples, source, concept)
    updated, row = topic.get_assignments(), assignments.rows[held_out]
    assert set(examples) <= set(updated.list_direct_papers(concept)) - set(updated.list_papers(source))
    assert updated.get_scores(concept)[row] > 2 * assignments.get_scores(concept)[row]
    assert topic.describe_papers(examples)[examples[0]][0].reason == "You filed it here."
    topic.review.undo()
    assert np.array_equal(topic.get_assignments().probabilities, assignments.probabilities)


def test_filing_survives_rewind_step_reimport_and_restore(project, topic, tmp_path):
    filed, unfiled = project.library.get_papers(topic.get_assignments(1).paper_ids[:2])
    concept = next(
        id for id in topic.get_assignments().concept_ids if id not in topic.snapshot(1).taxonomy.depths
    )
    previous_concepts = topic.get_assignments(2).concepts(filed.id)
    topic.review.file_papers(filed.id, concept)
    topic.review.unfile_papers(unfiled.id)
    assert topic.get_assignments(2).concepts(filed.id) == previous_concepts
    topic.rewind(1)
    assert topic.get_assignments().concepts(filed.id) == [concept]
    duplicate = {"id": "copy", "title": filed.title, "date": str(filed.date), "authors": filed.authors}
    (tmp_path / "copy.jsonl").write_text(json.dumps(duplicate | {"doi": "10.1000/copy"}))
    paper_count = project.library.count_papers()
    project.library.add(tmp_path / "copy.jsonl")
    assert project.library.count_papers() == paper_count
    topic.advance()
    backup_path = project.backup(tmp_path / "backup.duckdb")
    topic.review.reset_papers([filed.id, unfiled.id])
    project.restore(backup_path)
    assignments = Project(project.path).topic(topic.name).get_assignments()
    assert (assignments.concepts(filed.id), assignments.concepts(unfiled.id)) == ([concept], [])


@pytest.mark.parametrize(
    ("papers", "message"), [([], "at least one paper"), (["x"], "no paper with the id “x”")]
)
def test_invalid_papers_are_rejected_and_not_logged(topic, papers, message):
    with pytest.raises(GistError, match=message):
        topic.review.unfile_papers(papers)
    assert not topic.review.log()


def test_cli_files_moves_unfiles_and_resets(gist, project, topic):
    def run_filing(action, *arguments):
        result = gist("filing", action, topic.name, *arguments, "--db", project.path)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def list_curated(*options):
        rows = json.loads(run_filing("list", "--json", *options))
        return {row["paper"]: {c["path"][-1] for c in row["concepts"]} for row in rows if row["curated"]}

    first, second = topic.get_assignments().paper_ids[:2]
    for label in ("Kites", "Balloons", "Blimps"):
        add_concept(topic, label)
    assert run_filing("file", "Kites", first, second) == "Filed 2 papers under “Kites”\n"
    run_filing("file", "Blimps", first, "--also")
    run_filing("move", "Kites", "Balloons", first)
    assert list_curated() == {first: {"Balloons", "Blimps"}, second: {"Kites"}}
    assert "100%  Kites: You filed it here." in run_filing("list", "--under", "Kites")
    run_filing("unfile", second, "--from", "Kites")
    assert list_curated("--unfiled") == {second: set()}
    run_filing("reset", first, second)
    assert list_curated() == {}
    assert "from “Kites” to “Balloons”" in gist("log", topic.name, "--db", project.path).stdout
