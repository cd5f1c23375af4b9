"""A paper whose section changes is extracted again, and its stale quotes are removed."""

import json

import pytest

from gist.locations import ASSETS

SAMPLE = {
    row["id"]: row for row in map(json.loads, (ASSETS / "sample/papers.jsonl").read_bytes().splitlines())
}
NEW_SECTION = "Wildlife monitoring methods fall into two groups: kite photography and balloon photography."


def import_section(library, tmp_path, paper_id, section):
    path = tmp_path / "changed.jsonl"
    path.write_text(json.dumps(SAMPLE[paper_id] | {"related_work": section}))
    assert library.add(path).updated == 1


def get_quotes(snapshot, paper_id):
    return {e.quote for edge in snapshot.taxonomy.edges for e in edge.evidence if e.paper == paper_id}


@pytest.fixture
def paper_id(topic):
    """The paper with the most quotes in the taxonomy."""
    return max(topic.get_extractions(), key=lambda id: len(get_quotes(topic.snapshot(), id)))


def test_changed_section_is_extracted_again_and_history_is_unchanged(topic, paper_id, tmp_path):
    for proposal in topic.review.queue():
        topic.review.accept(proposal)
    old_relations, old_quotes = topic.get_extractions()[paper_id], get_quotes(topic.snapshot(), paper_id)
    import_section(topic.library, tmp_path, paper_id, NEW_SECTION)
    (step,) = topic.run()
    assert step.extracted_paper_count == 1
    assert "Kite photography" in {relation.child for relation in topic.get_extractions()[paper_id]}
    assert all(quote in NEW_SECTION for quote in get_quotes(topic.snapshot(), paper_id))
    topic.review.add("Gliders", topic.name)  # the decisions, with their evidence, are applied again
    assert all(quote in NEW_SECTION for quote in get_quotes(topic.snapshot(), paper_id))
    assert all(edge.evidence for edge in topic.snapshot().taxonomy.edges if edge.origin == "attested")
    assert topic.get_extractions(step.number - 1)[paper_id] == old_relations
    assert get_quotes(topic.snapshot(step.number - 1), paper_id) == old_quotes

    import_section(topic.library, tmp_path, paper_id, SAMPLE[paper_id]["related_work"])
    assert [step.tokens_paid for step in topic.run()] == [0]
    assert topic.get_extractions()[paper_id] == old_relations


def test_changed_section_over_budget_keeps_only_quotes_that_remain(topic, paper_id, tmp_path):
    old_relations = topic.get_extractions()[paper_id]
    section = f"{old_relations[0].quote}. " + "Nothing else is sorted here. " * 100
    other_id = next(id for id in topic.get_extractions() if id != paper_id)
    import_section(topic.library, tmp_path, paper_id, section)
    import_section(topic.library, tmp_path, other_id, NEW_SECTION)
    topic.configure({"step_budget": 100})
    assert [step.extracted_paper_count for step in topic.run()] == [1]
    assert {entry.paper: entry.outcome for entry in topic.snapshot().papers}[paper_id] == "outdated"
    assert old_relations[0] in topic.get_extractions()[paper_id]
    assert len(topic.get_extractions()[paper_id]) < len(old_relations)
    assert all(quote in section for quote in get_quotes(topic.snapshot(), paper_id))


def test_precomputed_quote_is_checked_against_the_changed_section(fresh_project, tmp_path):
    row = next(row for row in SAMPLE.values() if row.get("related_work"))
    edge = {"parent": None, "child": "Kites", "quote": row["related_work"][:30]}
    (path := tmp_path / "extractions.jsonl").write_text(json.dumps({"paper": row["id"], "edges": [edge]}))
    topic = fresh_project.create_topic("Wildlife Monitoring", extractions=path)
    topic.run()
    assert [edge.origin for edge in topic.snapshot().taxonomy.edges] == ["attested"]
    import_section(fresh_project.library, tmp_path, row["id"], NEW_SECTION)
    topic.run()
    assert [(edge.origin, edge.evidence) for edge in topic.snapshot().taxonomy.edges] == [("imported", ())]
