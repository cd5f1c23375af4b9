"""Prices and paid extractions of a format 1 store."""

import json
import lzma
from pathlib import Path

import duckdb
import pytest

from gist import Project

RELEASED_STORE = Path(__file__).parents[1] / "store" / "released" / "format-1.xz"


@pytest.fixture
def format_1_store(tmp_path, server):
    """The released store, patched to an LLM with only an input price and one truncated response."""
    (path := tmp_path / "gist.duckdb").write_bytes(lzma.decompress(RELEASED_STORE.read_bytes()))
    language = server.build_settings(
        backend="endpoint", output_price=0.0, max_passage_tokens=2000, max_reply_tokens=300
    )
    patch = json.dumps({"extractor": "llm", "language": language})
    with duckdb.connect(path) as connection:
        for table in ("topics", "steps"):
            connection.execute(f"UPDATE {table} SET settings = json_merge_patch(settings, ?)", [patch])
        for table in ("readings", "step_papers"):
            connection.execute(f"UPDATE {table} SET extractor = 'llm:scripted' WHERE extractor IS NOT NULL")
            connection.execute(
                f"UPDATE {table} SET problem = 'Cut' WHERE paper = (SELECT min(paper) FROM readings)"
            )
        connection.execute("UPDATE readings SET relations = [] WHERE problem IS NOT NULL")
    return path


def test_zero_price_loads_as_unset(format_1_store):
    (topic,) = Project(format_1_store).list_topics()
    for settings in (topic.settings, topic.snapshot().step.settings):
        assert (settings.language.input_price, settings.language.output_price) == (1, None)
    assert {entry.price_known for entry in topic.ledger()} == {False}


def test_paid_extractions_are_reused_and_truncated_one_is_retried_after_settings_change(
    format_1_store, server
):
    (topic,) = Project(format_1_store).list_topics()
    paid_papers, ledger_length = (
        set(topic.ledger_repository.load_extractions_by_paper("llm:scripted")),
        len(topic.ledger()),
    )
    (truncated_paper,) = (entry.paper for entry in topic.snapshot().papers if entry.error_message)
    topic.rewind(0)
    topic.configure({"first_budget": 100_000})
    topic.advance()
    assert not paid_papers & {entry.subject for entry in topic.ledger()[ledger_length:]}
    assert topic.get_extractions()[truncated_paper] == ()
    topic.configure({"language.max_reply_tokens": 400, "step_budget": 100_000})
    topic.advance()
    assert paid_papers & {entry.subject for entry in topic.ledger()[ledger_length:]} == {truncated_paper}


def test_extraction_whose_quotes_are_already_stale_is_repeated(format_1_store, server):
    with duckdb.connect(format_1_store) as connection:
        ((paper_id,),) = connection.execute(
            """SELECT min(paper) FROM readings WHERE len(relations) > 0"""
        ).fetchall()
        connection.execute("UPDATE papers SET related_work = 'Wildlife kites.' WHERE id = ?", [paper_id])
    (topic,) = Project(format_1_store).list_topics()
    topic.configure({"step_budget": 100_000})
    topic.advance()
    assert [relation.quote for relation in topic.get_extractions()[paper_id]] == ["Wildlife kites"]
