"""HTTP POST to a model's server, with a deadline for the whole request."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal

from gist.environment import is_loopback
from gist.llm.api_keys import Credentials
from gist.llm.protocol import CallError

CONNECT_TIMEOUT_SECONDS = 15.0
MAX_RESPONSE_BYTES = 20_000_000


class HttpResponse(NamedTuple):
    status: int
    text: str  # with the key redacted
    retry_after_seconds: float


class Transport:
    """Sends to `base_url` only: it follows no redirect, and uses no proxy for loopback. It never retries."""

    def __init__(self, base_url: str, credentials: Credentials, timeout_seconds: float) -> None:
        self._base_url = base_url
        self._credentials = credentials
        self._timeout_seconds = timeout_seconds
        self._ssl_context = httpx2.create_ssl_context()

    def post(self, path: str, body: Mapping[str, Any]) -> HttpResponse:
        """Send `body` to `path`. Raise CallError if no complete response arrives within the timeout."""
        try:
            # Only the asynchronous client can be cancelled in mid-response.
            with start_blocking_portal() as portal:
                return portal.call(self._post_with_deadline, path, body)
        except httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL:
            message = f"Cannot reach {self._base_url}. Check the address and that the server is running."
            failure = CallError(message, min_retry_delay=0, is_fatal=True)
        except TimeoutError:
            message = (
                f"The request to {self._base_url} timed out after {self._timeout_seconds:g} s. "
                "Raise language.timeout."
            )
            failure = CallError(message, usage=None, min_retry_delay=0)
        except httpx2.RequestError:
            message = f"{self._base_url} closed the connection early."
            failure = CallError(message, usage=None, min_retry_delay=0)
        raise failure  # outside the handler, so that no traceback holds the request or the key

    async def _post_with_deadline(self, path: str, body: Mapping[str, Any]) -> HttpResponse:
        client = httpx2.AsyncClient(
            headers=self._credentials.headers,
            verify=self._ssl_context,
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_SECONDS),
            follow_redirects=False,
            trust_env=not is_loopback(urlsplit(self._base_url).hostname),
        )
        content = bytearray()
        with anyio.fail_after(self._timeout_seconds):
            async with client, client.stream("POST", self._base_url + path, json=body) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        message = f"The response of {self._base_url} exceeds {MAX_RESPONSE_BYTES:,} bytes."
                        raise CallError(message, usage=None, is_fatal=True)
        retry_after = response.headers.get("retry-after", "")
        return HttpResponse(
            response.status_code,
            self._credentials.redact(content.decode(errors="replace")),
            float(retry_after) if retry_after.isdecimal() else 0.0,
        )
