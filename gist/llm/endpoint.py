"""The back end for any server that implements OpenAI's API."""

import json
from collections.abc import Mapping
from typing import Any

from gist.llm.api_keys import describe_missing_key, get_credentials
from gist.llm.protocol import CallError, ChatRequest, Request, Response, ScoringRequest, Usage
from gist.llm.responses import (
    SHAPE_ERRORS,
    ServerError,
    count_reasoning_tokens,
    find_error,
    parse_body,
    parse_chat_response,
    parse_echo_response,
)
from gist.llm.settings import LlmSettings
from gist.llm.transport import Transport

TEMPLATE_TOKENS = 100  # an allowance for the server's chat template
_LOW_EFFORTS = ("none", "minimal", "low")  # models differ in the lowest that they accept
_UNSUPPORTED_STATUSES = (400, 403, 404, 405, 422, 500, 501)  # returned by servers that reject `echo`
# Prose has 4 to 6 bytes per token, and Ollama truncates to half of a context of 2,048 tokens or more.
_MIN_TRUNCATED_BYTES = 8000
_MAX_BYTES_PER_TOKEN = 8


class EndpointModel:
    def __init__(self, settings: LlmSettings) -> None:
        assert settings.address
        self.concurrency = settings.concurrency
        self._settings, self._base_url = settings, settings.address
        self._credentials = get_credentials(settings.address)
        self._transport = Transport(settings.address, self._credentials, settings.timeout)
        self._rejected: set[str] = set()  # parameter names, and values of reasoning_effort
        self._reduces_reasoning = False
        self._supports_scoring = True

    def get_max_usage(self, request: Request) -> Usage:
        """Count one token per byte, which no tokenizer exceeds."""
        if isinstance(request, ChatRequest):
            prompt = request.instructions + request.text + request.suffix + json.dumps(request.schema)
            return Usage(len(prompt.encode()) + TEMPLATE_TOKENS, request.max_tokens)
        if not self._supports_scoring:
            return Usage()
        prompt = "".join(f" {request.context}{text}" for text in request.texts)
        return Usage(len(prompt.encode()) + TEMPLATE_TOKENS, len(request.texts))

    def call(self, request: Request) -> Response:
        if isinstance(request, ChatRequest):
            return self._complete_chat(request)
        return self._score_texts(request)

    def _post(self, path: str, **fields: Any) -> tuple[Any, ServerError | None]:
        response = self._transport.post(path, {"model": self._settings.model, **fields})
        body = parse_body(response.text)
        return body, find_error(response.status, body, response.retry_after_seconds)

    def _complete_chat(self, request: ChatRequest) -> Response:
        messages = [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.text + request.suffix},
        ]
        while True:
            options = self._build_options(request)
            body, error = self._post("/chat/completions", messages=messages, **options)
            if not error:
                return self._parse_completion(request, options, body)
            if not (rejected := self._find_rejected_option(error, options)):
                return self._handle_error(error)
            self._rejected.add(rejected)  # a request that fails parameter validation is not billed

    def _build_options(self, request: ChatRequest) -> dict[str, Any]:
        # Some servers reject both names together. Ollama ignores max_completion_tokens without an error,
        # whereas the servers that require it reject max_tokens.
        limit_name = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        schema = {"name": "answer", "strict": True, "schema": _remove_array_bounds(request.schema)}
        options: dict[str, Any] = {
            limit_name: request.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        if effort := self._settings.reasoning_effort or (self._reduces_reasoning and self._get_low_effort()):
            options["reasoning_effort"] = effort
        if not effort or effort == "none":
            options["temperature"] = 0
        return {name: value for name, value in options.items() if name not in self._rejected}

    def _get_low_effort(self) -> str | None:
        return next((effort for effort in _LOW_EFFORTS if effort not in self._rejected), None)

    def _find_rejected_option(self, error: ServerError, options: Mapping[str, Any]) -> str | None:
        """Return the entry for `self._rejected` that lets the request be sent again, if there is one."""
        if error.status not in (400, 422) or error.is_filtered or error.has_output:
            return None
        name = error.find_parameter(options)
        if name == "reasoning_effort" and not self._settings.reasoning_effort:
            return options[name]
        if name == "max_tokens" and error.reports_unsupported:  # an error about context length names it too
            return name
        return name if name in ("temperature", "response_format") else None

    def _parse_completion(self, request: ChatRequest, options: Mapping[str, Any], body: Any) -> Response:
        try:
            response = parse_chat_response(body)
        except SHAPE_ERRORS:
            message = f"The response from {self._base_url} is not a chat completion. Check language.address."
            raise CallError(message, usage=None, min_retry_delay=0) from None
        byte_count = len((request.instructions + request.text + request.suffix).encode())
        if response.usage and byte_count > max(
            _MIN_TRUNCATED_BYTES, _MAX_BYTES_PER_TOKEN * response.usage.input_tokens
        ):
            raise CallError(
                f"{self._base_url} truncated a prompt of {byte_count:,} bytes to "
                f"{response.usage.input_tokens:,} tokens. Raise its context length (OLLAMA_CONTEXT_LENGTH), "
                "or lower max_passage_tokens.",
                usage=response.usage,
            )
        can_reduce = "reasoning_effort" not in options and self._get_low_effort() is not None
        is_full_length = request.max_tokens == self._settings.max_reply_tokens  # unlike the probe
        if response.is_truncated and is_full_length and can_reduce and count_reasoning_tokens(body):
            self._reduces_reasoning = True
            raise CallError(str(response.error_message), usage=response.usage, min_retry_delay=0)
        return response

    def _score_texts(self, request: ScoringRequest) -> Response:
        """Use vLLM's echo of the prompt's log-probabilities. Other servers reject or ignore the option."""
        if not self._supports_scoring:
            return Response(Usage())
        prompts = [request.context + text for text in request.texts]
        body, error = self._post("/completions", prompt=prompts, max_tokens=1, echo=True, logprobs=1)
        if not error:
            response = parse_echo_response(body, request)
        elif error.status in _UNSUPPORTED_STATUSES and not (error.is_filtered or error.is_moderated):
            response = Response(None if error.status == 500 else Usage())
        else:
            return self._handle_error(error)
        self._supports_scoring = bool(response.log_probabilities)
        return response

    def _handle_error(self, error: ServerError) -> Response:
        """Return a refusal if a content filter rejected this input; otherwise raise CallError."""
        status, base_url = error.status, self._base_url
        # Azure bills a 400 and a 408, and behind a gateway's 5xx the work may have been done.
        may_be_billed = status in (400, 408, 413, 422) or (status >= 500 and status != 503)
        usage = error.usage or (None if may_be_billed or error.has_output else Usage())
        if error.is_filtered or error.is_moderated:
            return Response(usage, error_message="The server's content filter refused it.")
        if status in (401, 403):  # the server's message may quote a part of the key
            raise CallError(self._describe_denied_access(status), usage=usage, is_fatal=True)
        if status == 402 or "insufficient_quota" in error.codes:
            message = f"The account at {base_url} has no credit left. Add credit, and retry."
            raise CallError(message, usage=usage, is_fatal=True)
        detail = self._credentials.redact(error.message)[:200]
        message = f"{base_url} answered HTTP {status}" + (f" ({detail})." if detail else ".")
        if status in (408, 409, 429) or status >= 500:
            raise CallError(message, usage=usage, min_retry_delay=error.retry_after_seconds)
        if status in (400, 413, 422):
            advice = "If the prompt exceeds the model's context length, lower max_passage_tokens."
            raise CallError(f"{message} {advice}", usage=usage)
        advice = "Check the model's name and the address, which often ends in /v1."
        raise CallError(f"{message} {advice}", usage=usage, is_fatal=True)

    def _describe_denied_access(self, status: int) -> str:
        if not self._credentials.key:
            return f"{self._base_url} needs a key (HTTP {status}). {describe_missing_key(self._base_url)}"
        return (
            f"{self._base_url} refused the key (HTTP {status}). Set {self._credentials.variable} to one "
            f"that may use {self._settings.model}, and restart GIST."
        )


def _remove_array_bounds(schema: Any) -> Any:
    """Return `schema` without `maxItems`, which Gemini, Groq and OpenAI's fine-tuned models reject."""
    if not isinstance(schema, Mapping):
        return schema
    return {key: _remove_array_bounds(value) for key, value in schema.items() if key != "maxItems"}
