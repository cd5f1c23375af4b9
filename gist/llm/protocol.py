"""The interface between the engine and an LLM."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from gist.errors import GistError


@dataclass(frozen=True)
class ChatRequest:
    """A request for JSON that matches `schema`. Only `instructions` is trusted; `text` is not."""

    instructions: str
    text: str
    schema: Mapping[str, Any]
    max_tokens: int
    suffix: str = ""  # follows `text`, whose prompt cache stays valid when only this changes


@dataclass(frozen=True)
class ScoringRequest:
    """A request for the log-probability of each of `texts` after `context`."""

    context: str
    texts: tuple[str, ...]


Request = ChatRequest | ScoringRequest


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0  # this and the next are included in `input_tokens`
    cache_read_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


NO_USAGE = Usage()
MALFORMED_MESSAGE = (
    "The reply was not the JSON that was asked for: change max_reply_tokens, reasoning_effort or the model."
)
_TRUNCATED_MESSAGE = "The reply was cut short: raise max_reply_tokens, or lower reasoning_effort."


@dataclass(frozen=True)
class Response:
    usage: Usage | None  # None if the server did not report it
    text: str = ""
    log_probabilities: tuple[float, ...] = ()  # mean per token for each text; () if unsupported
    error_message: str | None = None  # why a billed response is unusable

    @classmethod
    def create_truncated(cls, usage: Usage | None) -> Response:
        return cls(usage, error_message=_TRUNCATED_MESSAGE)

    @property
    def is_truncated(self) -> bool:
        return self.error_message == _TRUNCATED_MESSAGE

    def parse_json(self) -> Mapping[str, Any]:
        """Return the JSON object in `text`, or {}. A server that ignores the schema may wrap it in prose."""
        text = self.text.rpartition("</think>")[2]
        try:
            return json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
        except ValueError, RecursionError:
            return {}


class CallError(GistError):
    """A call returned no response. Unless `is_fatal`, other calls may succeed."""

    def __init__(
        self,
        message: str,
        *,
        usage: Usage | None = NO_USAGE,
        min_retry_delay: float | None = None,
        is_fatal: bool = False,
    ) -> None:
        super().__init__(message)
        self.usage = usage  # None when the server may have billed an unknown amount
        self.min_retry_delay = min_retry_delay  # in seconds; None if the error is not retryable
        self.is_fatal = is_fatal


class UnusableResponse(GistError):
    """A response was a refusal, truncated or malformed."""


class Cache[K, V](Protocol):
    """A dictionary, or a table of the store."""

    def get(self, key: K, /) -> V | None: ...

    def __setitem__(self, key: K, value: V, /) -> None: ...


class Llm(Protocol):
    concurrency: int

    def get_max_usage(self, request: Request) -> Usage:
        """Return an upper bound on the usage of `request`, without sending it."""

    def call(self, request: Request) -> Response:
        """Make one attempt, which is billed at most once. Raise CallError."""
