"""The endpoint client against the request rules, errors and billing of hosted providers."""

import json

import pytest

from gist import GistError
from gist.budget import Budget
from gist.extraction.llm.extractor import SCHEMA
from gist.llm.budgeted_client import BudgetedClient
from gist.llm.factory import open_model
from gist.llm.protocol import CallError, ChatRequest
from gist.llm.settings import LlmSettings

TOKEN_BUDGET = 100_000
REQUEST = ChatRequest("List categories.", "<section>\nCamera traps\n</section>", SCHEMA, 1200)
EXPECTED_ANSWER = {"categories": [{"quote": "Camera traps", "name": "Camera traps", "parent": None}]}


def create_client(server, **changes):
    settings, budget = LlmSettings(**server.build_settings(**changes)), Budget(TOKEN_BUDGET, 1.0)
    return BudgetedClient(open_model(settings), settings, budget), budget


def build_validation_error(parameter, request):
    detail = {"type": "extra_forbidden", "loc": ["body", parameter], "input": request}
    return 422, {"object": "error", "message": {"detail": [detail]}}


def build_list_error(message):
    return 400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]


VALIDATORS = {
    "both limits": lambda r: "max_tokens" in r and "max_completion_tokens" in r and build_list_error("Both"),
    "max_completion_tokens": lambda r: (
        "max_completion_tokens" in r and build_validation_error("max_completion_tokens", r)
    ),
    "object message": lambda r: "max_tokens" in r and build_validation_error("max_tokens", r),
    "list body": lambda r: "temperature" in r and build_list_error("Unknown name temperature"),
    "maxItems": lambda r: "maxItems" in json.dumps(r) and build_list_error("Invalid argument"),
}


@pytest.mark.parametrize("name", VALIDATORS)
def test_request_is_accepted_with_its_schema_and_a_reply_limit(server, name):
    server.validate_request = VALIDATORS[name]
    client, budget = create_client(server)
    assert client.call("paper", REQUEST).parse_json() == EXPECTED_ANSWER
    assert "response_format" in server.requests[-1]
    assert TOKEN_BUDGET - budget.remaining_tokens == server.tokens


def test_context_length_error_does_not_change_the_limit_parameter(server):
    server.validate_request = lambda request: build_list_error("'max_tokens' is too large for the context")
    with pytest.raises(CallError, match="too large for the context"):
        create_client(server)[0].call("paper", REQUEST)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("fault", "is_billed"), [("filtered", True), ("moderated", False)])
def test_filtered_input_is_a_refusal_of_that_input(server, fault, is_billed):
    server.fault = lambda number, request: fault
    client, budget = create_client(server)
    assert "content filter" in client.call("paper", REQUEST).error_message
    assert (budget.remaining_dollars < 1) == is_billed
    assert 1 - budget.remaining_dollars >= server.dollars


@pytest.mark.parametrize(
    ("fault", "message"), [("rate limit in 200", "Upstream is rate-limited"), ("error in choice", "Lost")]
)
def test_error_inside_http_200_is_retried_reported_and_charged_as_billed(server, fault, message):
    server.fault = lambda number, request: fault
    client, budget = create_client(server, retries=2)
    with pytest.raises(CallError, match=message):
        client.call("paper", REQUEST)
    assert (len(server.requests), TOKEN_BUDGET - budget.remaining_tokens) == (3, server.tokens)


@pytest.mark.parametrize(
    ("prices", "expected_input_cost"),
    [({}, 100 * 1.25 + 60 + 40), ({"cache_write_price": 2, "cache_read_price": 0.1}, 100 * 2 + 6 + 40)],
)
def test_cached_tokens_are_charged_at_their_prices(server, prices, expected_input_cost):
    details = {"cache_write_tokens": 100, "cached_tokens": 60}
    usage = {"prompt_tokens": 200, "completion_tokens": 10, "prompt_tokens_details": details}
    server.transform_body = lambda request, body: body | {"usage": usage}
    client, budget = create_client(server, **prices)
    client.call("paper", REQUEST)
    assert (1 - budget.remaining_dollars) * 1e6 == pytest.approx(expected_input_cost + 10 * 5)


def test_reservation_covers_a_prompt_that_is_all_cache_writes(server):
    settings = LlmSettings(**server.build_settings())
    usage = open_model(settings).get_max_usage(REQUEST)
    budget = Budget(TOKEN_BUDGET, (1.2 * usage.input_tokens + 5 * usage.output_tokens) / 1e6)
    with pytest.raises(GistError, match="is left"):
        BudgetedClient(open_model(settings), settings, budget).call("paper", REQUEST)


def test_timeout_covers_the_whole_request(server):
    server.fault = lambda number, request: "trickle"
    client, budget = create_client(server, timeout=0.5, retries=0)
    with pytest.raises(CallError, match=r"timed out after 0\.5 s"):
        client.call("paper", REQUEST)
    assert TOKEN_BUDGET - budget.remaining_tokens > REQUEST.max_tokens


def test_truncated_prompt_is_an_error(server):
    client, _ = create_client(server)
    long_request = ChatRequest("List categories.", "Camera traps are common. " * 800, SCHEMA, 1200)
    assert client.call("paper", long_request).error_message is None
    usage = {"prompt_tokens": 2048, "completion_tokens": 10}
    server.transform_body = lambda request, body: body | {"usage": usage}
    with pytest.raises(CallError, match="OLLAMA_CONTEXT_LENGTH"):
        client.call("paper", long_request)


def test_reasoning_is_reduced_after_it_consumes_a_reply(server):
    def add_reasoning(request, body):
        if "reasoning_effort" not in request:
            body["choices"] = [{"message": {"content": ""}, "finish_reason": "length"}]
            body["usage"]["completion_tokens_details"] = {"reasoning_tokens": 1200}
        return body

    server.transform_body = add_reasoning
    server.validate_request = lambda request: (
        request.get("reasoning_effort") == "none" and build_list_error("Unsupported reasoning_effort")
    )
    client, budget = create_client(server)
    assert [client.call("paper", REQUEST).parse_json() for _ in range(2)] == [EXPECTED_ANSWER] * 2
    efforts = [request.get("reasoning_effort") for request in server.requests]
    assert efforts == [None, "none", "minimal", "minimal"]
    assert TOKEN_BUDGET - budget.remaining_tokens == server.tokens


def test_overlong_reply_without_usage_stops_further_calls(server):
    server.fault, server.generate_answer = (
        lambda number, request: "no usage",
        lambda request: "word " * 20_000,
    )
    client, budget = create_client(server)
    client.call("paper", REQUEST)
    assert TOKEN_BUDGET - budget.remaining_tokens >= server.tokens
    with pytest.raises(GistError, match="no cap can hold"):
        client.call("paper", REQUEST)
