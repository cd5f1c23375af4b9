"""A deletion removes the content's bytes and keeps the record of spending."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gist import GistError, Project, StoreError
from gist.budget import BudgetExhausted
from gist.programme.model import Shape, Submission
from gist.taxonomy.model import Taxonomy
from tests.store.charges import record_charge, sum_dollars

SECRET = "Zyxwvu"


def create_secret_topic(project):
    topic = project.create_topic(
        f"{SECRET} studies", start_from=Taxonomy.create_empty("x"), warn=lambda message: None
    )
    topic.review.add(f"{SECRET} concept", "root")
    record_charge(topic, 0.25, f"{SECRET} term")
    assert contains_secret(project)
    return topic


def contains_secret(project):
    return SECRET.lower().encode() in project.database.path.read_bytes().lower()


def test_deleted_topic_leaves_no_bytes_or_files(project, topic, tmp_path):
    path, taxonomy = project.database.path, topic.snapshot().taxonomy
    path.chmod(0o640)
    mode = path.stat().st_mode
    create_secret_topic(project).delete()
    assert not contains_secret(project)
    assert (list(tmp_path.iterdir()), path.stat().st_mode) == ([path], mode)
    assert Project(path).topic(topic.name).snapshot().taxonomy == taxonomy


def test_deleted_topic_leaves_only_ledger_rows(project, topic):
    topic.delete()
    with project.database.read() as cursor:
        names = [name for (name,) in cursor.execute("SHOW TABLES").fetchall()]
        nonempty_tables = {name for name in names if cursor.execute(f"FROM {name} LIMIT 1").fetchall()}
    assert nonempty_tables == {"gist_format", "revisions", "papers", "vectors", "ledger"}


def test_deleted_programme_leaves_no_bytes(project):
    papers = [Submission(f"p{number}", f"{SECRET} paper {number}", "On owls.") for number in range(4)]
    programme = project.programmes.create(f"{SECRET} forum", papers, Shape(count=2, min_size=2, max_size=2))
    assert contains_secret(project)
    programme.delete()
    assert not contains_secret(project)


def test_new_topic_of_same_name_inherits_spending(project, topic, gist):
    record_charge(topic, 0.75)
    topic.delete()
    entries = json.loads(gist("ledger", topic.name, "--json", "--db", project.database.path).stdout)
    assert sum(entry["dollars"] for entry in entries) == 0.75

    messages = []
    topic = project.create_topic(topic.name.lower(), {"max_dollars": 1}, warn=messages.append)
    assert "$0.7500" in messages[-1]
    assert {(entry.step, entry.subject) for entry in topic.ledger()} == {(0, "(deleted topic)")}
    with topic.open_placement_budget() as budget:
        assert budget.remaining_tokens == topic.settings.first_budget
    with pytest.raises(BudgetExhausted):
        record_charge(topic, 0.5)
    assert sum_dollars(create_secret_topic(project)) == 0.25


def test_failed_purge_is_reported_and_retried_on_next_open(project, monkeypatch):
    topic = create_secret_topic(project)

    def fail_copy(*arguments):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"still holds the bytes.*is full"):
        patch.setattr("storage.rewriting.copy_database", fail_copy)
        topic.delete()
    assert not contains_secret(Project(project.database.path))


def test_snapshot_of_deleted_topic_raises_instead_of_returning_nothing(topic):
    snapshot = topic.snapshot(2)
    topic.delete()
    with pytest.raises(GistError, match="no longer in the store"):
        _ = snapshot.papers


def test_purge_loses_no_concurrent_write(project, topic):
    script = """if True:
        import sys, gist
        review = gist.Project(sys.argv[1]).list_topics()[0].review
        print(flush=True)
        for number in range(10):
            review.add(f"Process {number}", "root")
    """
    command = [sys.executable, "-c", script, project.database.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process, ThreadPoolExecutor() as executor:
        process.stdout.readline()
        future = executor.submit(lambda: [topic.review.add(f"Thread {n}", "root") for n in range(10)])
        for _ in range(3):
            with project.store.begin_deletion():
                pass
        future.result()
    assert process.returncode == 0
    assert [d.number for d in Project(project.database.path).list_topics()[0].review.log()] == list(
        range(1, 21)
    )
