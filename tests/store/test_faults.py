"""Fault injection: a killed process, a full disk, a read-only directory, a moved file."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from contextlib import nullcontext
from pathlib import Path

import pytest

from benchmarks.crash_recovery import verify_crash_recovery
from gist import Project, StoreError
from storage.database import bump_revision

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, limits and permissions")


def run_script(script, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_killed_process_keeps_commits_and_resumes_to_same_result():
    assert verify_crash_recovery(kills=3).total() == 3


def test_full_disk_raises_and_leaves_store_intact(project, topic):
    original_taxonomy = topic.snapshot().taxonomy
    script = """
        import resource, sys, gist
        review = gist.Project(sys.argv[1]).list_topics()[0].review
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
        try:
            review.add("Kites", "root")
        except gist.StoreError as error:
            print(error)
    """
    assert "is full" in run_script(script, project.database.path).stdout
    assert topic.snapshot().taxonomy == original_taxonomy
    assert topic.review.add("Kites", "root").number == 1


@pytest.mark.parametrize("exists", [False, True])
def test_error_names_read_only_directory(exists):
    script = """
        import os, sys
        from gist import Project, StoreError
        if os.geteuid() == 0:  # root bypasses permission checks
            os.setuid(65534)
        try:
            with Project(sys.argv[1]).store.begin_write() as cursor:
                cursor.execute("INSERT INTO revisions VALUES ('x', 1)")
        except StoreError as error:
            print(error)
    """
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "gist.duckdb"
        if exists:
            Project(path)
            path.chmod(0o666)
        path.parent.chmod(0o555)
        assert "read-only" in run_script(script, path).stdout
        path.parent.chmod(0o755)
        assert Project(path).database.get_revisions() == {}


def test_empty_file_is_initialized(tmp_path):
    (path := tmp_path / "gist.duckdb").touch()
    assert Project(path).list_topics() == []


@pytest.mark.parametrize("edit", ["topic.review.add('Kites', 'root')", "topic.configure({'seed': 7})"])
def test_copy_without_wal_has_edit_made_during_read(project, tmp_path, edit):
    script = f"""
        import os, sys, threading, time, gist
        project = gist.Project(sys.argv[1])
        topic, is_reading = project.list_topics()[0], threading.Event()
        def read_briefly():
            with project.database.read() as cursor:
                cursor.execute("FROM topics").fetchall()
                is_reading.set()
                time.sleep(0.5)
        with project.database.read():
            threading.Thread(target=read_briefly).start()
            is_reading.wait()
            {edit}
            os._exit(0)
    """
    assert run_script(script, project.database.path).returncode == 0
    (topic,) = Project(shutil.copy(project.database.path, tmp_path / "copy.duckdb")).list_topics()
    assert (len(topic.review.log()), topic.settings.seed) == ((1, 0) if "Kites" in edit else (0, 7))


def test_decision_is_checkpointed_while_read_stays_open(project, topic):
    with project.database.read() as cursor:
        cursor.execute("FROM revisions").fetchall()
        for label in ("Kites", "Balloons"):
            topic.review.add(label, "root")
            assert not Path(f"{project.database.path}.wal").exists()


@pytest.mark.parametrize("is_open", [False, True])
def test_moved_store_is_reported_and_not_recreated(project, topic, tmp_path, is_open):
    path = project.database.path
    with project.database.read() if is_open else nullcontext():
        moved_path = path.rename(tmp_path / "moved.duckdb")
        for action in (
            lambda: topic.review.add("Kites", "root"),
            topic.advance,
            project.library.count_papers,
        ):
            with pytest.raises(StoreError, match="moved"):
                action()
    assert list(tmp_path.iterdir()) == [moved_path]
    moved_path.rename(path)
    assert topic.review.add("Kites", "root").number == 1


def test_write_is_not_acknowledged_if_file_is_replaced_before_commit(project, tmp_path):
    backup_path = project.backup(tmp_path / "backup.duckdb")
    with pytest.raises(StoreError, match="replaced"), project.store.begin_write() as cursor:
        bump_revision(cursor, "x")
        backup_path.replace(project.database.path)


@pytest.mark.parametrize(
    ("module", "function", "command"),
    [
        ("storage.database", "_checkpoint", ["edit", "add", "Wildlife Monitoring", "Kites"]),
        ("storage.files", "copy_database", ["backup"]),
    ],
)
def test_sigint_during_query_exits_130_and_leaves_no_files(project, tmp_path, module, function, command):
    script = f"""
        import os, signal, threading, {module}
        from gist.cli.main import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        original = {module}.{function}
        def run_then_block(cursor, *arguments):
            original(cursor, *arguments)
            cursor.execute("SET threads = 1")  # DuckDB checks for signals only between its own tasks
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            cursor.execute("SELECT sum(hash(range)) FROM range(1e10::BIGINT)").fetchall()
        {module}.{function} = run_then_block
        main()
    """
    result = run_script(script, *command, "--db", project.database.path)
    assert (result.returncode, result.stderr.strip()) == (130, "")
    assert list(tmp_path.iterdir()) == [project.database.path]


@pytest.mark.parametrize("max_file_size", [200, 600_000])
def test_backup_to_full_disk_names_target_and_leaves_no_files(project, tmp_path, max_file_size):
    (output_directory := tmp_path / "backups").mkdir()
    script = f"""
        import resource
        from gist.cli.main import main
        resource.setrlimit(resource.RLIMIT_FSIZE, ({max_file_size}, {max_file_size}))
        main()
    """
    result = run_script(script, "backup", output_directory / "copy.duckdb", "--db", project.database.path)
    assert f"The disk that holds {output_directory / 'copy.duckdb'} is full" in result.stderr
    assert list(output_directory.iterdir()) == []


def test_backup_removes_staging_directory_of_killed_backup(project, tmp_path):
    (output_directory := tmp_path / "backups").mkdir()
    script = """
        import os, shutil, sys, gist
        shutil.copymode = lambda *arguments: os._exit(0)
        gist.Project(sys.argv[1]).backup(sys.argv[2])
    """
    run_script(script, project.database.path, output_directory / "first.duckdb")
    assert [path.is_dir() for path in output_directory.iterdir()] == [True]
    backup_path = project.backup(output_directory / "second.duckdb")
    assert list(output_directory.iterdir()) == [backup_path]
