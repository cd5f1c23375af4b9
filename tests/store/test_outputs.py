"""No output file replaces a store."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from gist import GistError
from gist.locations import ASSETS
from gist.project.saving import save_file

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX links and permissions")


@pytest.fixture
def protected_paths(project, tmp_path, monkeypatch):
    path = project.database.path
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Path("symlink.json").symlink_to(path)
    Path("wal-link.json").symlink_to(f"{path}.wal")
    Path("hardlink.json").hardlink_to(path)
    shutil.copy(path, "other.json")
    names = ["symlink.json", "wal-link.json", "hardlink.json", "other.json", "other.json.wal"]
    return [path, f"~/{path.name}", f"../{tmp_path.name}/{path.name}", f"{path}.wal", *names]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.exists()}


def test_commands_refuse_to_overwrite_stores(project, topic, protected_paths, gist, tmp_path):
    original_files = read_files(tmp_path)
    shape = ("--count", 10, "--min-size", 5, "--max-size", 8)
    for output in protected_paths:
        options = ("--format", "json", "-o", output, "--db", f"~/{project.database.path.name}")
        for arguments in (
            ("export", topic.name, *options),
            ("sessions", ASSETS / "sample" / "papers.jsonl", *shape, *options),
            ("backup", output, "--db", project.database.path),
        ):
            result = gist(*arguments)
            assert result.returncode == 1, arguments
            assert "Write to another file" in result.stderr or "already exists" in result.stderr
    assert read_files(tmp_path) == original_files


def test_python_calls_refuse_to_overwrite_stores(topic, protected_paths, tmp_path):
    original_files = read_files(tmp_path)
    for output in map(Path, protected_paths):
        with pytest.raises(GistError, match="Write to another file"):
            topic.exports.save(output) if output.suffix == ".json" else save_file(output, b"{}")
    assert read_files(tmp_path) == original_files


def test_rejected_output_keeps_file_lock(project):
    command = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1])", project.database.path]
    with project.database.read():
        with pytest.raises(GistError):
            save_file(project.database.path, b"{}")
        assert b"lock" in subprocess.run(command, capture_output=True, check=False).stderr


def test_export_replaces_regular_file_and_keeps_mode_and_link(topic, tmp_path):
    (path := tmp_path / "notes.md").write_text("previous")
    path.chmod(0o600)
    (link := tmp_path / "link.md").symlink_to(path)
    topic.exports.save(link)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (topic.exports.render("markdown"), 0o600)
    assert link.is_symlink()


def test_backup_has_mode_of_store(project, tmp_path):
    project.database.path.chmod(0o600)
    assert stat.S_IMODE(project.backup(tmp_path / "copy.duckdb").stat().st_mode) == 0o600
