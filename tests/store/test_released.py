"""Stores written by released versions migrate with every field intact.

In released/, NAME.xz is a store made from the sample papers, and NAME.json.xz is its dump in the form of
`dump_project`. The released code wrote both: never regenerate them.
"""

import gc
import hashlib
import json
import lzma
import tempfile
from collections import Counter
from pathlib import Path

import duckdb
import pytest

from gist import Project, Settings, StoreError
from gist.integration.values import Integration
from gist.project.repositories import programme_versions, topics
from gist.project.repositories.decisions import append_decision
from gist.project.repositories.ledger import LedgerRepository
from gist.project.repositories.settings_rows import serialize_settings
from gist.project.repositories.steps import save_step
from gist.project.repositories.topic_state import TopicStateCache
from storage.migrate import MIGRATIONS, apply_migrations
from storage.topics import replace_settings, set_head
from tests.store.dumps import dump_project

RELEASED = Path(__file__).parent / "released"
STORE_NAMES = ["format-1", "format-1-full"]
UNPRICED_TOPIC = "Monitoring of Wildlife"  # in format-1-full; its LLM has an output price of 0


def extract_store(name, directory):
    (path := directory / "gist.duckdb").write_bytes(lzma.decompress((RELEASED / f"{name}.xz").read_bytes()))
    return path


def hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()


def correct_settings(settings):
    """Unset a price of 0, and add the defaults of newer settings."""
    if (llm := settings["language"]) and llm["output_price"] == 0:
        llm["output_price"] = None
    return Settings.model_validate(settings).model_dump(mode="json")


def load_expected_dump(name, revision_offset):
    """Return the released dump with the deliberate changes of the migration to format 2."""
    dump = json.loads(lzma.decompress((RELEASED / f"{name}.json.xz").read_bytes()))
    section_hashes = {}
    for paper in dump["tables"]["papers"]:
        section_hashes[paper[0]] = hash_text(paper[5] or "")
        paper[7] += revision_offset
    for topic_name, topic in dump["topics"].items():
        topic["settings"] = correct_settings(topic["settings"])
        topic["library_revision"] += revision_offset
        for entry in topic["ledger"]:
            entry.append(topic_name != UNPRICED_TOPIC)  # price_known
        charged_papers = {(entry[1], entry[3]) for entry in topic["ledger"]}
        for saved in topic["steps"]:
            step = saved["step"]
            step[4] = correct_settings(step[4])
            step[6] += revision_offset
            for candidate in saved["candidates"]:
                candidate += [[], [], None]  # papers, members, synonym_of
            for entry in saved["papers"]:
                paper_id, _, outcome, _, extractor, error_message = entry
                if outcome == "failed" and (step[2], paper_id) not in charged_papers:
                    entry[2] = "over budget"
                section_hash = section_hashes[paper_id] if extractor not in (None, "file") else ""
                variant = (
                    hash_text(f"{step[4]['language']['address']} scripted 2000 300") if error_message else ""
                )
                entry += [section_hash, variant, []]
    return dump


def assert_equals_released_dump(project, name):
    dump = dump_project(project)
    revision_offset = dump["tables"]["papers"][0][7] - load_expected_dump(name, 0)["tables"]["papers"][0][7]
    assert revision_offset > 10**15  # revisions became microsecond timestamps
    assert dump == load_expected_dump(name, revision_offset)


def list_nonempty_tables(project):
    with project.database.read() as cursor:
        names = [name for (name,) in cursor.execute("SHOW TABLES").fetchall()]
        return {name for name in names if cursor.execute(f"FROM {name} LIMIT 1").fetchall()}


@pytest.fixture
def old_store(tmp_path):
    return extract_store("format-1", tmp_path)


@pytest.fixture
def full_store(tmp_path):
    return extract_store("format-1-full", tmp_path)


def test_every_previous_format_has_a_store():
    assert {f"format-{version}" for version in range(1, len(list(MIGRATIONS.iterdir())))} <= set(STORE_NAMES)


@pytest.mark.parametrize("name", STORE_NAMES)
def test_migration_preserves_every_field_and_topics_resume(name, tmp_path):
    project = Project(extract_store(name, tmp_path))
    assert_equals_released_dump(project, name)
    for topic in project.list_topics():
        if topic.settings.extractor == "llm":  # the server that it names no longer exists
            topic.configure({"extractor": "local"})
        previous_step = topic.snapshot().step
        assert topic.advance().parent == previous_step.id
    topic = project.list_topics()[0]
    assert project.search.find("camera traps", topic).hits
    assert topic.review.undo().undoes


def test_migration_marks_only_unsent_papers_as_over_budget(full_store):
    outcomes = Counter(entry.outcome for entry in Project(full_store).topic(UNPRICED_TOPIC).snapshot().papers)
    assert outcomes["failed"] == 1
    assert outcomes["over budget"] > 0


def test_migration_preserves_merges_and_empty_plan(old_store):
    bodies = {"merged": b'{"z.z": "root", "a": "z.z"}', "plan": b'{"papers": [], "targets": []}'}
    with duckdb.connect(old_store) as connection:
        connection.executemany("UPDATE step_parts SET body = $2 WHERE name = $1", list(bodies.items()))
    step = dump_project(Project(old_store))["topics"]["Wildlife Monitoring"]["steps"][0]
    assert (step["merges"], step["plan"], step["forecast"]) == (
        [["z.z", "root"], ["a", "z.z"]],
        [[], []],
        None,
    )


def test_migration_of_large_documents_fits_memory_limit(full_store):
    outcome = {"paper": "p", "parent": None, "child": "c", "outcome": "kept", "concept": "c", "reason": ""}
    with duckdb.connect(full_store, config={"memory_limit": "300MB", "threads": 1}) as connection:
        body = json.dumps([outcome] * 5000).encode()
        (step_count,) = connection.execute(
            "UPDATE step_parts SET body = ? WHERE name = 'fates'", [body]
        ).fetchone()
        apply_migrations(connection, full_store)
        assert connection.execute("SELECT count(*) FROM relation_outcomes").fetchone() == (5000 * step_count,)


@pytest.mark.parametrize(
    ("table", "column", "existing_key", "expected_path"),
    [
        ("topics", "settings", "seed", "settings"),
        ("steps", "settings", "lambda_vol", "settings.training"),
        ("steps", "changes", "former_parents", "changes"),
        ("step_parts", "body", "likeness", "forecast.hypotheses"),
        ("step_parts", "body", "quote", "waiting.evidence"),
        ("decisions", "decision", "action", "decision"),
        ("decisions", "decision", "supports", "relation_override"),
        ("programme_versions", "layout", "track", "layout.sessions"),
        ("programme_versions", "report", "target", "report.moves"),
    ],
)
def test_unknown_json_key_fails_migration_and_changes_nothing(
    full_store, table, column, existing_key, expected_path
):
    value, condition = f"replace({column}::VARCHAR, $1, $2)", "true"
    if table == "step_parts":
        value, condition = f"encode(replace(decode({column}), $1, $2))", "name <> 'weights'"
    with duckdb.connect(full_store) as connection:
        key = f'"{existing_key}":'
        connection.execute(
            f"UPDATE {table} SET {column} = {value} WHERE {condition}", [key, f'"extra": 1, {key}']
        )
    original_bytes = full_store.read_bytes()
    with pytest.raises(StoreError, match=f"Unknown JSON key {expected_path}.extra"):
        Project(full_store)
    assert full_store.read_bytes() == original_bytes
    assert list(full_store.parent.iterdir()) == [full_store]


def test_unknown_step_part_fails_read_only_open(old_store):
    with duckdb.connect(old_store) as connection:
        connection.execute("INSERT INTO step_parts SELECT id, 'extra', '[]' FROM steps")
    with pytest.raises(StoreError, match=r"gist.duckdb from format version 1.*parts.extra"):
        Project(old_store, read_only=True)


def test_repositories_write_the_same_rows_as_the_migration(full_store, tmp_path):
    with duckdb.connect(full_store) as connection:
        connection.execute(
            "UPDATE step_parts SET body = ? FROM steps WHERE id = step AND number > 0 AND name = 'merged'",
            [b'{"a": "root"}'],
        )
    source, target = Project(full_store), Project(tmp_path / "target.duckdb")
    with target.database.write() as cursor:
        for topic in source.list_topics():
            state = TopicStateCache(source.database, topic.id, topic.name).get_state()
            first, *later_steps = state.saved_steps.values()
            topics.insert_topic(cursor, topic.id, topic.name, state.ends, first.step, first.taxonomy)
            replace_settings(cursor, topic.id, serialize_settings(state.settings))
            for s in later_steps:
                integration = Integration(
                    s.taxonomy, s.candidates, s.relation_outcomes, s.merge_targets, s.boxes, s.weights
                )
                save_step(cursor, topic.id, s.step, integration, s.papers, s.plan, s.forecast)
            set_head(cursor, topic.id, state.head_id)
            for decision in state.log:
                append_decision(cursor, topic.id, decision)
        programme = source.programmes.get_programme("Workshop")
        programme_versions.insert_programme(cursor, programme.id, programme.name, programme.get_version(1))
        for number, *_ in programme.list_versions()[1:]:
            previous = programme.get_version(number - 1).programme
            programme_versions.save_version(cursor, programme.id, programme.get_version(number), previous)
    for topic in source.list_topics():
        ledger = LedgerRepository(target.database, topic.id)
        with ledger.open_budget("reading", 0, None) as budget:
            ledger.save_extractions(LedgerRepository(source.database, topic.id).load_extractions(), budget)

    tables = list_nonempty_tables(target)
    uncopied_tables = {
        *(f"forecast_{name}" for name in ("contexts", "moments", "observations", "controls")),
        "papers",
        "vectors",
        "programme_vectors",
        "ledger",
        "term_segments",
        "step_models",  # of an earlier version, so they are not loaded
    }
    assert list_nonempty_tables(source) - tables == uncopied_tables
    # Settings are compared as values: the migration writes no row for a newer setting.
    for table in tables - {"revisions", "topic_settings", "step_settings"}:
        with source.database.read() as expected, target.database.read() as actual:
            query = f"FROM {table} ORDER BY ALL"
            assert actual.execute(query).fetchall() == expected.execute(query).fetchall(), table
    for expected, actual in zip(source.list_topics(), target.list_topics(), strict=True):
        assert actual.settings == expected.settings
        assert [step.settings for step in actual.list_steps()] == [
            step.settings for step in expected.list_steps()
        ]


def test_deletion_empties_every_topic_and_programme_table(full_store):
    project = Project(full_store)
    for owner in (*project.list_topics(), *project.programmes.list_programmes()):
        owner.delete()
    expected_tables = {"gist_format", "revisions", "papers", "vectors", "term_segments", "ledger"}
    assert list_nonempty_tables(project) == expected_tables


@pytest.mark.parametrize("name", STORE_NAMES)
def test_read_only_open_leaves_old_format_unchanged(name, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory := tmp_path_factory.mktemp("temporary")))
    path = extract_store(name, tmp_path)
    original_bytes = path.read_bytes()
    project = Project(path, read_only=True)
    assert_equals_released_dump(project, name)
    assert project.search.find("camera traps", project.list_topics()[0]).hits
    assert path.read_bytes() == original_bytes
    assert list(tmp_path.iterdir()) == [path]
    assert len(list(temporary_directory.iterdir())) == 1
    del project
    gc.collect()
    assert list(temporary_directory.iterdir()) == []


def test_read_only_open_follows_later_writes(old_store):
    project = Project(old_store, read_only=True)
    paper_count = project.library.count_papers()
    with duckdb.connect(old_store) as connection:  # as the previous release would write
        connection.execute("DELETE FROM papers WHERE id = 'invented-001'")
    assert project.library.count_papers() == paper_count - 1
    Project(old_store).list_topics()[0].review.add("Zeppelins", "root")
    assert "Zeppelins" in project.list_topics()[0].review.log()[-1].summary


def test_app_does_not_migrate_with_read_only_variable(old_store, gist, monkeypatch):
    original_bytes = old_store.read_bytes()
    monkeypatch.setenv("GIST_READ_ONLY", "1")
    monkeypatch.setattr("gist.cli.app._start_server", lambda *arguments: None)
    assert gist("app", "--db", old_store).returncode == 0
    assert old_store.read_bytes() == original_bytes


def test_migration_keeps_existing_backup(old_store):
    (existing_backup := old_store.with_name("gist.duckdb.v1.backup")).write_text("previous backup")
    Project(old_store)
    assert existing_backup.read_text() == "previous backup"
    assert len(list(old_store.parent.glob("*.backup"))) == 2


def test_restore_migrates_copy_of_old_backup(full_store, tmp_path):
    original_bytes = full_store.read_bytes()
    project = Project(tmp_path / "new.duckdb")
    project.restore(full_store)
    assert_equals_released_dump(project, "format-1-full")
    assert full_store.read_bytes() == original_bytes
