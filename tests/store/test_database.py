import shutil
import sqlite3
import subprocess
import sys
import threading

import duckdb
import pytest

from gist import Project, StoreError
from storage import connection as connection_module
from storage.database import Database, bump_revision
from storage.migrate import MIGRATIONS, get_format_version, migrate

HOLD_LOCK_SCRIPT = (
    "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print('held', flush=True); sys.stdin.readline()"
)


def list_tables(path):
    with duckdb.connect(path, read_only=True) as connection:
        return {row[0] for row in connection.execute("SHOW TABLES").fetchall()}


def start_lock_holder(path):
    process = subprocess.Popen(
        [sys.executable, "-c", HOLD_LOCK_SCRIPT, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert process.stdout.readline().strip() == b"held"
    return process


def test_failed_write_rolls_back(tmp_path):
    database = Database(tmp_path / "a.duckdb")
    with pytest.raises(ZeroDivisionError), database.write() as cursor:
        bump_revision(cursor, "x")
        _ = 1 / 0
    assert database.get_revisions() == {}


def test_write_raises_after_caught_constraint_error(tmp_path):
    database = Database(tmp_path / "a.duckdb")
    with pytest.raises(StoreError), database.write() as cursor:
        bump_revision(cursor, "x")
        with pytest.raises(duckdb.ConstraintException):
            cursor.execute("INSERT INTO revisions VALUES ('y', NULL)")
    assert database.get_revisions() == {}


def test_concurrent_writes_are_serialized(tmp_path):
    database = Database(tmp_path / "a.duckdb")

    def insert_rows():
        for _ in range(5):
            with database.write() as cursor:
                cursor.execute("INSERT INTO revisions SELECT count(*), 0 FROM revisions")

    threads = [threading.Thread(target=insert_rows) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert database.get_revisions() == {str(number): 0 for number in range(20)}


def test_open_waits_for_file_lock_until_timeout(tmp_path, monkeypatch):
    database = Project(tmp_path / "a.duckdb").database
    with start_lock_holder(database.path) as process:
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="Another process"):
            patch.setattr(connection_module, "LOCK_TIMEOUT_SECONDS", 0.05)
            with database.read():
                pass
        threading.Timer(0.2, process.stdin.close).start()
        with database.write() as cursor:
            revision = bump_revision(cursor, "x")
    assert database.get_revisions() == {"x": revision}


def create_foreign_duckdb(path):
    duckdb.connect(path).execute("CREATE TABLE sales AS SELECT 1").close()


def create_foreign_sqlite(path):
    sqlite3.connect(path).executescript("CREATE TABLE sales (n)").connection.close()


def create_newer_format(path):
    Project(path)
    duckdb.connect(path).execute("INSERT INTO gist_format VALUES (99)").close()


@pytest.mark.parametrize(
    ("name", "create_file", "message"),
    [
        ("notes.duckdb", lambda path: path.write_text("My notes\n" * 2000), "not a GIST database"),
        ("papers.csv", lambda path: path.write_text("id,title\n1,A\n"), "not a GIST database"),
        ("other.duckdb", create_foreign_duckdb, "another program"),
        ("other.db", create_foreign_sqlite, "not a GIST database"),
        ("newer.duckdb", create_newer_format, "newer release"),
    ],
)
def test_foreign_or_newer_file_is_rejected_unchanged(tmp_path, name, create_file, message):
    create_file(path := tmp_path / name)
    original_bytes = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Project(path)
    assert path.read_bytes() == original_bytes
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_error_names_missing_directory(tmp_path):
    with pytest.raises(StoreError, match="nowhere does not exist"):
        Project(tmp_path / "nowhere" / "a.duckdb")


def add_migration(tmp_path, script):
    directory = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (new_directory := directory / f"{len(list(directory.iterdir())) + 1:04}").mkdir()
    (new_directory / "change.sql").write_text(script)
    return directory


def test_migration_creates_backup_first(project, tmp_path):
    path = project.database.path
    with duckdb.connect(path) as connection:
        version = get_format_version(connection, path)
        migrate(connection, path, add_migration(tmp_path, "CREATE TABLE later (n INTEGER)"))
        assert get_format_version(connection, path) == version + 1
    backup_path = path.with_name(f"{path.name}.v{version}.backup")
    assert list_tables(path) - list_tables(backup_path) == {"later"}
    assert len(Project(backup_path).list_topics()[0].list_steps()) == 8


def test_failed_migration_rolls_back(project, tmp_path):
    path = project.database.path
    original_tables = list_tables(path)
    with duckdb.connect(path) as connection, pytest.raises(duckdb.Error):
        migrate(connection, path, add_migration(tmp_path, "DROP TABLE edges; SELECT nonsense"))
    assert list_tables(path) == original_tables
    assert list(tmp_path.glob("*.backup")) == []


def test_backup_is_complete_and_never_overwrites(project, topic, tmp_path):
    topic.review.add("Kites", topic.name)
    with project.database.read():  # the file stays open during the edit and the backup
        topic.review.add("Balloons", "Kites")
        backup_path = project.backup(tmp_path / "it's a copy.duckdb")
    assert Project(backup_path).topic(topic.name).snapshot().taxonomy == topic.snapshot().taxonomy
    with pytest.raises(Exception, match="already exists"):
        project.backup(backup_path)
