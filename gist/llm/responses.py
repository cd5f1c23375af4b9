"""Parsing of the response bodies of OpenAI-compatible servers."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from gist.llm.protocol import Response, ScoringRequest, Usage

SHAPE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_UNSUPPORTED = re.compile(
    r"unsupported|not (?:\w+ )?(?:support|permitted|allowed)|unknown|unrecogni[sz]ed|extra|instead", re.I
)


@dataclass(frozen=True)
class ServerError:
    """An error response, or an error that a server reports inside HTTP 200."""

    status: int
    message: str
    codes: tuple[str, ...]
    parameter: str
    is_moderated: bool  # the input was rejected before any model ran
    usage: Usage | None
    has_output: bool  # generation had begun
    retry_after_seconds: float

    @property
    def is_filtered(self) -> bool:
        return any(code in _FILTER_CODES for code in self.codes)

    @property
    def reports_unsupported(self) -> bool:
        return bool(_UNSUPPORTED.search(" ".join((self.message, *self.codes))))

    def find_parameter(self, names: Collection[str]) -> str | None:
        """Return the one of `names` that the error is about: its `param`, or the first in its message."""
        if self.parameter in names:
            return self.parameter
        return min((name for name in names if name in self.message), key=self.message.index, default=None)


def parse_body(text: str) -> Any:
    """Return the JSON value of `text`, or `text` itself if it is not JSON."""
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


def find_error(status: int, body: Any, retry_after_seconds: float) -> ServerError | None:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list
        body = body[0]
    error = body.get("error") if isinstance(body, dict) else None
    has_output = False
    with suppress(*SHAPE_ERRORS):
        choice = body["choices"][0]
        has_output = True
        if choice.get("error") or choice.get("finish_reason") == "error":
            error = choice.get("error") or error or "The model failed during generation"
    is_success = 200 <= status < 300
    if is_success and not error:
        return None
    error = error or body
    fields = error if isinstance(error, dict) else {"message": error}
    if is_success:
        code = str(fields.get("code"))
        status = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 502
    metadata = fields.get("metadata") if isinstance(fields.get("metadata"), dict) else None
    # OpenRouter passes on the upstream server's error as metadata.raw.
    details = [fields.get("message") or fields, metadata and metadata.get("raw")]
    return ServerError(
        status,
        " ".join(" ".join(_iterate_strings(details)).split()),
        (str(fields.get("code")), str(fields.get("type"))),
        str(fields.get("param") or ""),
        status == 403 and bool(metadata and metadata.get("reasons")),
        parse_usage(body),
        has_output,
        retry_after_seconds,
    )


def parse_usage(body: Any) -> Usage | None:
    with suppress(*SHAPE_ERRORS):
        usage = body["usage"]
        input_tokens, output_tokens = int(usage["prompt_tokens"]), int(usage["completion_tokens"])
        if input_tokens > 0 and output_tokens >= 0:
            # Some servers count hidden reasoning in the total alone.
            output_tokens = max(output_tokens, int(usage.get("total_tokens") or 0) - input_tokens)
            written = min(_get_detail(usage, "prompt", "cache_write_tokens"), input_tokens)
            read = min(_get_detail(usage, "prompt", "cached_tokens"), input_tokens - written)
            return Usage(input_tokens, output_tokens, cache_write_tokens=written, cache_read_tokens=read)
    return None


def count_reasoning_tokens(body: Any) -> int:
    return _get_detail(body.get("usage"), "completion", "reasoning_tokens")


def parse_chat_response(body: Any) -> Response:
    """Parse `body`. Raise one of SHAPE_ERRORS if it is not a chat completion."""
    usage = parse_usage(body)
    if usage and not body.get("choices"):
        return Response(usage, error_message="The reply was empty.")
    choice = body["choices"][0]
    message = choice.get("message") or {}
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        return Response(usage, error_message="The model refused it.")
    if choice.get("finish_reason") == "length":
        return Response.create_truncated(usage)
    text = message.get("content")
    return Response(usage, text.encode(errors="replace").decode() if isinstance(text, str) else "")


def parse_echo_response(body: Any, request: ScoringRequest) -> Response:
    usage, means = parse_usage(body), []
    with suppress(*SHAPE_ERRORS):
        choices = sorted(body["choices"], key=lambda choice: choice["index"])
        for choice, text in zip(choices, request.texts, strict=True):
            if not choice["text"].startswith(request.context + text):
                return Response(usage)
            # The last token is the one that was generated. The others are counted back from it, since
            # servers differ on whether offsets include a start token.
            *offsets, end = choice["logprobs"]["text_offset"]
            count = sum(offset >= end - len(text) for offset in offsets)
            means.append(fmean(choice["logprobs"]["token_logprobs"][-count - 1 : -1]))
        return Response(usage, log_probabilities=tuple(means))
    return Response(usage)


def _get_detail(usage: Any, group: str, name: str) -> int:
    with suppress(*SHAPE_ERRORS):
        return max(0, int(usage[f"{group}_tokens_details"][name]))
    return 0


def _iterate_strings(value: Any, max_depth: int = 8) -> Iterator[str]:
    """Yield the strings in a JSON `value`, except under "input", where validation errors echo the request."""
    if isinstance(value, str):
        yield value.encode(errors="replace").decode()
    elif isinstance(value, dict | list) and max_depth:
        items = value if isinstance(value, list) else [item for key, item in value.items() if key != "input"]
        for item in items:
            yield from _iterate_strings(item, max_depth - 1)
