"""Restoring a backup, by command and by file copy, while the store is in use."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest

from gist import GistError, Project, StoreError
from tests.store.charges import record_charge, sum_dollars


@pytest.fixture
def backup_path(project, topic, tmp_path):
    topic.review.add("First", "root")
    return project.backup(tmp_path / "backup.duckdb")


@pytest.fixture(params=["restore", "copy", "rename"])
def replace_store(request, project):
    """Replace the store's file without notifying `project`."""
    path = project.database.path
    return {
        "restore": lambda source: Project(path).restore(source),
        "copy": lambda source: shutil.copy2(source, path),
        "rename": lambda source: source.replace(path),
    }[request.param]


def list_decisions(topic):
    return [
        (decision.number, decision.summary.split("“")[1].split("”")[0]) for decision in topic.review.log()
    ]


def import_paper(project, title):
    path = project.database.path.with_name("paper.jsonl")
    path.write_text(json.dumps({"id": "new", "title": title, "date": "2024-01-01", "abstract": title}))
    project.library.add(path)


def corrupt_blocks(path):
    data = bytearray(path.read_bytes())
    for offset in range(12288 + 100, len(data), 262144):
        data[offset] ^= 0xFF
    path.write_bytes(data)


def corrupt_vectors(path):
    with duckdb.connect(path) as connection:
        query = "SELECT max(block_id) FROM pragma_storage_info('vectors')"
        (block_id,) = connection.execute(query).fetchone()
    data = bytearray(path.read_bytes())
    data[12288 + 262144 * block_id + 100] ^= 0xFF
    path.write_bytes(data)


def execute_sql(path, statement):
    with duckdb.connect(path) as connection:
        connection.execute(statement)


CORRUPTIONS = {
    "text": lambda path: path.write_text("{}" * 9000),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:300_000]),
    "all blocks": corrupt_blocks,
    "one block": corrupt_vectors,
    "missing": Path.unlink,
}
INVALID_CONTENT = {
    "newer": lambda path: execute_sql(path, "INSERT INTO gist_format VALUES (99)"),
    "foreign": lambda path: execute_sql(path, "DROP TABLE gist_format"),
    "incomplete": lambda path: execute_sql(path, "DROP TABLE edges"),
    "no head": lambda path: execute_sql(path, "DELETE FROM steps"),
    "no tables": lambda path: (path.unlink(), execute_sql(path, "SELECT 1")),
}


def test_open_project_continues_restored_log(project, topic, backup_path, replace_store):
    for label in ("Second", "Third"):
        topic.review.add(label, "root")
    assert len(topic.review.log()) == 3
    replace_store(backup_path)
    topic.review.add("Fourth", "root")
    expected = [(1, "First"), (2, "Fourth")]
    assert (
        list_decisions(topic) == list_decisions(Project(project.database.path).list_topics()[0]) == expected
    )


def test_replacement_with_equal_write_count_invalidates_caches(project, topic, backup_path, replace_store):
    other_project = Project(backup_path)
    for each_project, word in ((project, "Zeppelin"), (other_project, "Dirigible")):
        each_project.list_topics()[0].review.add(word, "root")
        import_paper(each_project, f"{word} flights")
    assert project.search.find("zeppelin", method="bm25").hits
    previous_key, _ = topic.snapshot().key, project.search.index(topic)
    replace_store(backup_path)
    assert list_decisions(topic) == [(1, "First"), (2, "Dirigible")]
    assert topic.snapshot().key != previous_key
    assert project.search.index(topic).taxonomy.find_concept_id("Dirigible")
    assert not project.search.find("zeppelin", method="bm25").hits
    assert project.search.find("dirigible", method="bm25").hits


def test_restore_drops_later_steps_and_keeps_their_extractions(fresh_project, tmp_path):
    topic = fresh_project.create_topic("Wildlife Monitoring")
    backup_path = fresh_project.backup(tmp_path / "backup.duckdb")
    step = topic.advance()
    assert step.tokens_paid > 0
    fresh_project.restore(backup_path)
    assert (len(topic.list_steps()), topic.branches()) == (1, [])

    def restore_during_step(*progress):
        with pytest.raises(GistError, match="step or a placement is running"):
            fresh_project.restore(backup_path)

    attempts = [restore_during_step]
    repeated_step = topic.advance(lambda *progress: attempts and attempts.pop()())
    assert (repeated_step.tokens_paid, repeated_step.changes) == (0, step.changes)
    assert sum(entry.tokens for entry in topic.ledger()) == step.tokens_paid


def test_step_is_not_saved_on_replaced_log(fresh_project, tmp_path):
    topic = fresh_project.create_topic("Wildlife Monitoring")
    backup_path = fresh_project.backup(tmp_path / "backup.duckdb")
    topic.review.add("Kites", "root")
    with pytest.raises(GistError, match="replaced while the step ran"):
        topic.advance(
            lambda name, *_: name == "Saving" and shutil.copy(backup_path, fresh_project.database.path)
        )
    assert len(topic.list_steps()) == 1


def test_restore_counts_each_charge_once(project, topic, tmp_path):
    record_charge(topic, 0.25)
    backup_path = project.backup(tmp_path / "backup.duckdb")
    record_charge(topic, 0.5)
    report = project.restore(backup_path)
    assert (report.carried_dollars, sum_dollars(topic)) == (0.5, 0.75)
    record_charge(topic, 1)
    for path in (backup_path, report.replaced_path):
        project.restore(path)
        assert sum_dollars(topic) == 1.75
    topic.delete()
    project.restore(backup_path)
    assert sum_dollars(project.topic(topic.name)) == 1.75


def test_restore_keeps_placement_cache_and_limit_checks(project, topic, backup_path):
    tables = ("placement_responses", "placement_choices", "reply_limit_checks")
    with project.store.begin_write() as cursor:
        cursor.execute("INSERT INTO placement_responses VALUES (?, 'hash', 'Yes', [], NULL)", [topic.id])
        cursor.execute("INSERT INTO placement_choices VALUES ('', 'hash', 'root', 'choice', ['root'])")
        cursor.execute("INSERT INTO reply_limit_checks VALUES ('address', 'model', 'exceeded', 9, 1)")
    for path in (backup_path, project.backup(backup_path.with_stem("later"))):
        project.restore(path)
        with project.database.read() as cursor:
            assert [len(cursor.execute(f"FROM {table}").fetchall()) for table in tables] == [1, 1, 1]


def test_restore_keeps_spending_of_topic_absent_from_backup(project, topic, sample_library):
    record_charge(topic, 0.5)
    project.restore(sample_library)
    assert project.list_topics() == []
    with pytest.warns(UserWarning, match=r"\$0.5000"):
        assert sum_dollars(project.create_topic(topic.name)) == 0.5


def test_restore_command_keeps_replaced_file(project, topic, backup_path, gist):
    topic.review.add("Second", "root")
    record_charge(topic, 0.5)
    backup_bytes = backup_path.read_bytes()
    result = gist("restore", backup_path, "--db", project.database.path)
    assert "$0.5000" in result.stderr
    assert list_decisions(topic) == [(1, "First")]
    assert list_decisions(Project(result.stdout.strip()).list_topics()[0]) == [(1, "First"), (2, "Second")]
    assert backup_path.read_bytes() == backup_bytes


@pytest.mark.parametrize("kind", [*CORRUPTIONS, *INVALID_CONTENT])
def test_invalid_backup_changes_nothing(project, backup_path, tmp_path, kind):
    (CORRUPTIONS | INVALID_CONTENT)[kind](backup_path)
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises((GistError, StoreError), match=backup_path.name):
        project.restore(backup_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_restore_command_replaces_corrupt_store(project, topic, backup_path, gist, kind):
    CORRUPTIONS[kind](path := project.database.path)
    corrupt_bytes = path.read_bytes() if path.exists() else None
    result = gist("restore", backup_path, "--db", path)
    assert result.returncode == 0, result.stderr
    assert kind == "one block" or "ledger lacks any money" in result.stderr
    assert list_decisions(topic) == [(1, "First")]
    assert (Path(result.stdout.strip()).read_bytes() if result.stdout else None) == corrupt_bytes


def test_restore_refuses_store_itself_and_read_only_project(project, backup_path):
    with pytest.raises(GistError, match="store itself"):
        project.restore(project.database.path)
    with pytest.raises(GistError, match="read-only"):
        Project(project.database.path, read_only=True).restore(backup_path)
