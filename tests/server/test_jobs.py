import threading

import pytest

from gist.errors import GistError
from gist.server.jobs import JobRegistry


def make_endless_function(started):
    def run_job(progress):
        while True:
            progress("Counting", 1, 3)
            started.set()
            threading.Event().wait(0.001)

    return run_job


def test_job_reports_progress_excludes_duplicates_and_can_be_cancelled():
    registry, started = JobRegistry(), threading.Event()
    job = registry.start("count", "The count", make_endless_function(started))
    assert started.wait(30)
    assert job.progress == ("Counting", 1, 3)
    with pytest.raises(GistError, match="The count is still running"):
        registry.start("count", "Another", lambda progress: None)
    registry.discard("count")
    assert registry.get_running() == {"count": job}

    job.cancel()
    assert job.wait(30)
    assert job.cancelled
    assert not job.error
    second_job = registry.start("count", "Another", lambda progress: 3)
    assert second_job.wait(30)
    assert second_job.result == 3


@pytest.mark.parametrize(
    ("error", "expected_message"),
    [(GistError("Raise the budget."), "Raise the budget."), (KeyError("secret"), "unexpected KeyError")],
)
def test_exception_sets_error_message(error, expected_message):
    def run_job(progress):
        raise error

    job = JobRegistry().start("fail", "Failing", run_job)
    assert job.wait(30)
    assert expected_message in job.error
    assert "secret" not in job.error
