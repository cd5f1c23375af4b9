"""HTTP client for arXiv: serial requests, a three-second delay, and retries with backoff."""

import datetime
import hashlib
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2
from filelock import FileLock, Timeout
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from gist.corpus import limits
from gist.environment import Environment
from gist.errors import GistError
from gist.progress import Progress

MAX_ATTEMPTS = 5
_MIN_DELAY_SECONDS = 3.0  # required by arXiv's terms of use
_MAX_DELAY_SECONDS = 300.0
_READ_TIMEOUT_SECONDS = 60.0
_RESPONSE_TIMEOUT_SECONDS = 300.0
_MAX_REDIRECTS = 3
_THROTTLING_STATUSES = (406, 429, 503)  # arXiv's edge servers throttle with 406
_HEADERS = {
    "User-Agent": "gist-taxonomy (research taxonomy tool)",
    "Accept": "*/*",  # arXiv returns 406 without it
    "Accept-Encoding": "gzip",
}
_SERVICES = {  # name: (environment variable, default URL)
    "api": ("GIST_ARXIV_API", "https://export.arxiv.org/api/query"),
    "html": ("GIST_ARXIV_HTML", "https://arxiv.org/html"),
    "ar5iv": ("GIST_AR5IV", "https://ar5iv.labs.arxiv.org/html"),
    "pdf": ("GIST_ARXIV_PDF", "https://export.arxiv.org/pdf"),
}


class UnavailableError(GistError):
    """The service is temporarily unavailable."""


class TransientError(UnavailableError):
    """A failure that `Client.retry` retries, after at least `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class ServiceConfig:
    urls: dict[str, str]  # by service name
    delay_seconds: float

    @classmethod
    def from_environment(cls) -> ServiceConfig:
        """Read the configuration. The delay can be reduced only if no URL is on arxiv.org."""
        variables = Environment().model_dump(by_alias=True)
        urls = {}
        for name, (variable, default_url) in _SERVICES.items():
            if not (url := variables[variable] or default_url).startswith(("http://", "https://")):
                raise GistError(f"{variable} must be a URL that begins with http:// or https://.")
            urls[name] = url.rstrip("/")
        try:
            delay = float(variables["GIST_ARXIV_PAUSE"] or _MIN_DELAY_SECONDS)
        except ValueError:
            delay = math.nan
        if not 0 <= delay <= _MAX_DELAY_SECONDS:
            raise GistError(f"GIST_ARXIV_PAUSE must be a number of seconds, up to {_MAX_DELAY_SECONDS:.0f}.")
        if any("arxiv.org" in url.lower() for url in urls.values()):
            delay = max(delay, _MIN_DELAY_SECONDS)
        return cls(urls, delay)


class Response(NamedTuple):
    status: int
    body: bytes = b""
    redirect_url: str = ""


class Client:
    def __init__(self, service: ServiceConfig, progress: Progress) -> None:
        self.service = service
        self._progress = progress
        self._progress_state = ("Asking arXiv", 0, 0)
        self._http = httpx2.Client(headers=_HEADERS, timeout=_READ_TIMEOUT_SECONDS, follow_redirects=False)
        self._hosts = {urlsplit(url).netloc for url in service.urls.values()}
        # One file serializes this user's processes; its mtime is the time of the last request.
        api_host = urlsplit(service.urls["api"]).hostname
        digest = hashlib.sha256(f"{Path.home()} {api_host}".encode()).hexdigest()[:12]
        self._timestamp_path = Path(tempfile.gettempdir(), f"gist-arxiv-{digest}")

    def close(self) -> None:
        self._http.close()

    def report_progress(self, activity: str, done: int, total: int) -> None:
        self._progress_state = (activity, done, total)
        self._progress(*self._progress_state)

    def get(self, url: str, max_attempts: int = MAX_ATTEMPTS) -> Response:
        """Send a GET request; a redirect to an abstract or another host gives 404. Raise UnavailableError."""
        for _ in range(_MAX_REDIRECTS + 1):
            response = self.retry(partial(self._send_request, url), max_attempts)
            if not (url := response.redirect_url):
                return response
            if "/abs/" in url or urlsplit(url).netloc not in self._hosts:
                break
        return Response(404)

    def retry[T](self, operation: Callable[[], T], max_attempts: int = MAX_ATTEMPTS) -> T:
        """Call `operation` with exponential backoff while it raises TransientError.

        The last failure is raised as UnavailableError, so that nested calls do not multiply the attempts.
        """
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, TransientError) and error.retry_after <= _MAX_DELAY_SECONDS
            ),
            stop=stop_after_attempt(max_attempts),
            wait=self._compute_backoff,
            sleep=lambda seconds: self._sleep(seconds, "Waiting, since arXiv is busy"),
            reraise=True,
        )
        try:
            return retrying(operation)
        except TransientError as error:
            raise UnavailableError(str(error)) from None

    def _compute_backoff(self, state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, TransientError)
        return max(self.service.delay_seconds * 3 ** (state.attempt_number - 1), error.retry_after)

    def _send_request(self, url: str) -> Response:
        host = urlsplit(url).netloc
        try:
            with self._acquire_request_slot(), self._http.stream("GET", url) as response:
                if (status := response.status_code) == 403:
                    raise UnavailableError(
                        f"{host} denied access (HTTP 403). Retry in a day, or contact arXiv."
                    )
                if status in _THROTTLING_STATUSES:
                    raise TransientError(
                        f"{host} is busy (HTTP {status}), which can last for hours. Try again later.",
                        _parse_retry_after(response.headers.get("Retry-After", "")),
                    )
                if response.next_request:
                    return Response(status, redirect_url=str(response.next_request.url))
                return self._read_body(response)
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            raise TransientError(
                f"{host} cannot be reached ({type(error).__name__}). Check the connection."
            ) from None

    def _read_body(self, response: httpx2.Response) -> Response:
        """Read the body of `response`. A body over the size limit gives status 413."""
        deadline, body = time.monotonic() + _RESPONSE_TIMEOUT_SECONDS, bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            self._progress(*self._progress_state)
            if len(body) > limits.MAX_PDF_BYTES:
                return Response(413)
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout(f"The response took over {_RESPONSE_TIMEOUT_SECONDS} seconds.")
        return Response(response.status_code, bytes(body))

    @contextmanager
    def _acquire_request_slot(self) -> Iterator[None]:
        lock = FileLock(f"{self._timestamp_path}.lock")
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                self._progress(*self._progress_state)
        try:
            if self._timestamp_path.exists():
                elapsed_seconds = max(time.time() - self._timestamp_path.stat().st_mtime, 0)
                self._sleep(self.service.delay_seconds - elapsed_seconds, self._progress_state[0])
            yield
        finally:
            self._timestamp_path.touch()
            lock.release()

    def _sleep(self, seconds: float, activity: str) -> None:
        """Sleep in short intervals, so that the progress callback can cancel."""
        deadline = time.monotonic() + seconds
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            self._progress(activity, *self._progress_state[1:])
            time.sleep(min(remaining_seconds, 0.5))


def _parse_retry_after(header: str) -> float:
    """Return the delay in seconds. `header` holds seconds or an HTTP date; any other value gives 0."""
    if header.isdecimal():
        return float(header)
    try:
        retry_time = parsedate_to_datetime(header).replace(tzinfo=datetime.UTC)
    except ValueError:
        return 0.0
    return retry_time.timestamp() - time.time()
