"""Background jobs. Each runs in a thread that outlives the script run that started it."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from gist.errors import Cancelled, GistError
from gist.progress import Progress
from gist.project.project import USER_ERRORS

JobFunction = Callable[[Progress], Any]


class Job:
    """A function running in a thread. It finishes with a `result`, an `error` message, or `cancelled` set."""

    def __init__(self, title: str, function: JobFunction) -> None:
        self.title = title
        self.progress: tuple[str, int, int] = ("Starting", 0, 0)
        self.result: Any = None
        self.error: str | None = None
        self.cancelled = False
        self.cancel_requested = False
        self._thread = threading.Thread(target=self._run, args=(function,), name="gist-job", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        """Make the function's next progress callback raise `Cancelled`."""
        self.cancel_requested = True

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Block until the job finishes or `timeout_seconds` elapse. Return whether it has finished."""
        self._thread.join(timeout_seconds)
        return not self.running

    def _report_progress(self, activity: str, done: int, total: int) -> None:
        if self.cancel_requested:
            raise Cancelled("Cancelled.")
        self.progress = (activity, done, total)

    def _run(self, function: JobFunction) -> None:
        try:
            self.result = function(self._report_progress)
        except Cancelled:
            self.cancelled = True
        except USER_ERRORS as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", self.title)
            self.error = f"The job failed with an unexpected {type(error).__name__}. See the server log."


class JobRegistry:
    """The latest job for each name. At most one job per name runs at a time."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, name: str, title: str, function: JobFunction) -> Job:
        with self._lock:
            if (previous := self._jobs.get(name)) and previous.running:
                raise GistError(f"{previous.title} is still running. Wait for it to finish, or cancel it.")
            self._jobs[name] = job = Job(title, function)
        return job

    def get(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def get_running(self) -> dict[str, Job]:
        with self._lock:
            return {name: job for name, job in self._jobs.items() if job.running}

    def discard(self, name: str) -> None:
        """Remove the job `name` if it has finished."""
        with self._lock:
            if name in self._jobs and not self._jobs[name].running:
                del self._jobs[name]
