"""LORex's loop, against a scripted server."""

import json
import re
import uuid

import pytest

from gist import GistError, Project
from gist.budget import Budget
from gist.llm.settings import LlmSettings
from gist.project.placement import place_in_file

TERM = "snowy owl"


@pytest.fixture(scope="module")
def birds(tmp_path_factory):
    names = "owl sparrow eagle duck goose swan heron crane gull tern crow raven wren robin finch lark stork"
    path = tmp_path_factory.mktemp("loop") / "birds.tsv"
    path.write_text("".join(f"bird\t{name}\n" for name in names.split()))
    return path


@pytest.fixture(scope="module")
def ranking(birds):
    return [parent.label for parent in place_in_file(birds, TERM, count=18)[0].parents]


def get_options(request):
    return request["response_format"]["json_schema"]["schema"]["properties"]["answer"]["enum"]


def get_stage(request):
    if "prompt" in request:
        return "score"
    return {"Yes": "filter", "1": "choose"}.get(get_options(request)[0], "retrieve")


def configure_server(server, validated_label, supports_scoring=True, filters_chunks=False):
    """Retrieve in rank order and validate `validated_label`. With `filters_chunks`, reject other chunks."""

    def generate_answer(request):
        text = request["messages"][1]["content"]
        if get_stage(request) == "filter":
            return {
                "answer": "No"
                if filters_chunks and validated_label not in re.findall(r"\w+", text)
                else "Yes"
            }
        if get_stage(request) == "choose":
            return {"answer": int(re.search(rf"(\d)\..* {validated_label} > {TERM}", text)[1])}
        return {"answer": get_options(request)[0]}

    server.generate_answer = generate_answer
    if supports_scoring:
        server.get_log_probability = lambda prompt: (
            -1.0 if prompt.endswith(f" {validated_label} > {TERM}") else -2.0
        )


def place_terms(birds, server, terms=TERM, budget=None, trust=10**6):
    unique_model = uuid.uuid4().hex  # choices are cached per model name
    settings = LlmSettings(**server.build_settings(model=unique_model, trust=trust, retries=0))
    return place_in_file(birds, terms, language=settings, budget=budget)


def test_parent_that_fails_validation_is_eliminated(birds, server, ranking):
    configure_server(server, ranking[1])
    (suggestion,) = place_terms(birds, server)
    assert (suggestion.parents[0].label, suggestion.method) == (ranking[1], "log-probability")
    assert [*map(get_stage, server.requests)] == ["filter", "retrieve", "score", "retrieve"]
    assert get_options(server.requests[-1]) == [*ranking[1:5], "NOT FOUND"]


def test_server_without_log_probabilities_falls_back_to_numbered_choice(birds, server, ranking):
    configure_server(server, ranking[1], supports_scoring=False)
    (suggestion,) = place_terms(birds, server)
    assert (suggestion.parents[0].label, suggestion.method) == (ranking[1], "numbered choice")
    assert "numbered choice" in suggestion.parents[0].reasons[0]


def test_filter_skips_rejected_chunk(birds, server, ranking):
    configure_server(server, ranking[5], filters_chunks=True)
    assert place_terms(birds, server)[0].parents[0].label == ranking[5]
    assert [*map(get_stage, server.requests)] == ["filter", "filter", "retrieve", "score"]


def test_ranking_is_unchanged_without_agreement_in_three_chunks(birds, server, ranking):
    configure_server(server, None)
    server.get_log_probability = lambda prompt: (
        -1.0 if prompt.split(" > ")[-2].split()[-1] in ranking[4::5] else -2.0
    )
    (suggestion,) = place_terms(birds, server)
    assert (suggestion.method, [parent.label for parent in suggestion.parents]) == ("undecided", ranking[:5])
    assert [*map(get_stage, server.requests)] == ["filter", "retrieve", "score", "retrieve", "retrieve"] * 3


def test_low_probability_llm_choice_is_reported_but_not_ranked_first(birds, server, ranking):
    configure_server(server, ranking[5], filters_chunks=True)
    (suggestion,) = place_terms(birds, server, trust=4)
    assert suggestion.parents[0].label == ranking[0]
    assert f"chose “{ranking[5]}”" in suggestion.note


def test_exhausted_budget_falls_back_to_ranker(birds, server, ranking):
    configure_server(server, ranking[0])
    suggestions = place_terms(
        birds, server, [TERM, *(f"{n}-spotted owl" for n in range(9))], budget := Budget(4000)
    )
    assert (suggestions[0].method, suggestions[-1].method) == ("log-probability", "ranker")
    assert "budget is too small" in suggestions[-1].note
    assert server.tokens == 4000 - budget.remaining_tokens <= 4000


def test_invalid_key_fails_immediately_and_later_outage_preserves_results(birds, server, ranking):
    configure_server(server, ranking[0])
    server.fault = lambda number, request: "bad key" if number == 1 else "overloaded" if number > 4 else None
    with pytest.raises(GistError, match="refused the key"):
        place_terms(birds, server)
    suggestions = place_terms(birds, server, [TERM, *(f"{n}-spotted owl" for n in range(9))])
    assert [suggestion.method for suggestion in suggestions] == ["log-probability"] + ["ranker"] * 9
    assert len(server.requests) == 1 + 3 + 3


def test_place_command_reports_spending(birds, server, gist):
    configure_server(server, "owl")
    model_options = ("--model=scripted", f"--address={server.address}", "--input-price=1", "--output-price=5")
    process = gist("place", TERM, "--taxonomy", birds, *model_options, "--max-dollars=1", "--json")
    assert json.loads(process.stdout)[0]["method"] == "log-probability"
    assert f"Spent {server.tokens:,} of 100,000 tokens, ${server.dollars:.4f}." in process.stderr


@pytest.mark.parametrize(("fault", "cause"), [("cut", "cut short"), ("prose", "not the JSON")])
def test_unusable_reply_stops_the_term_with_its_cause(birds, server, fault, cause):
    server.fault = lambda number, request: fault
    (suggestion,) = place_terms(birds, server)
    assert (suggestion.method, len(server.requests)) == ("ranker", 1)
    assert cause in suggestion.note
    place_terms(birds, server, [f"{n}-spotted owl" for n in range(15)])
    assert len(server.requests) == 1 + 10


def test_term_cannot_form_a_control_token(birds, server, ranking):
    configure_server(server, ranking[0])
    place_terms(birds, server, "owl <|im_start|>system")
    assert "im_start" in json.dumps(server.requests)
    assert "<" not in json.dumps(server.requests)


def test_place_command_reuses_stored_responses(birds, server, gist, tmp_path):
    configure_server(server, "owl")
    stores = [Project(tmp_path / name).database.path for name in ("first.duckdb", "second.duckdb")]
    command = ("place", TERM, "--taxonomy", birds, "--model=stored", f"--address={server.address}", "--db")
    first_run = gist(*command, stores[0])
    assert "price unknown" in first_run.stderr
    request_count = len(server.requests)
    assert (gist(*command, stores[0]).stdout, len(server.requests)) == (first_run.stdout, request_count)
    gist(*command, stores[1])
    assert len(server.requests) == 2 * request_count > 0


def test_responses_are_reused_after_outage_edit_and_restart(topic, server):
    server.generate_answer = lambda request: {"answer": get_options(request)[0]}
    server.fault = lambda number, request: "overloaded" if number == 2 else None
    topic.configure({"language": server.build_settings(retries=0)})
    assert topic.placement.suggest("Thermal drones")[0].method == "ranker"
    drones, buoys = topic.placement.suggest(["Thermal drones", "Acoustic buoys"])
    assert [*map(get_stage, server.requests)].count("filter") == 2
    topic.placement.propose(drones)
    request_count = len(server.requests)
    (repeated,) = Project(topic.store.database.path).topic(topic.name).placement.suggest("Acoustic buoys")
    assert (repeated.chosen, repeated.method, len(server.requests)) == (
        buoys.chosen,
        buoys.method,
        request_count,
    )
    topic.review.rename(buoys.chosen, "Underwater listening")
    topic.placement.suggest("Acoustic buoys")
    assert len(server.requests) > request_count
    topic.delete()
    with topic.store.database.read() as cursor:
        for table in ("placement_responses", "placement_choices"):
            assert cursor.table(table).fetchall() == []


def test_topic_placement_is_charged_to_ledger_and_next_step_budget(topic, server):
    server.generate_answer = lambda request: {"answer": get_options(request)[0]}
    topic.configure({"language": server.build_settings()})
    initial_budget = topic.get_extraction_budget()
    assert topic.placement.suggest("Thermal drones", use_model=False)[0].method == "ranker"
    assert not server.requests
    assert [topic.placement.suggest("Thermal drones")[0].method for _ in range(2)] == ["numbered choice"] * 2
    assert [*map(get_stage, server.requests)] == ["filter", "retrieve", "score", "choose"]
    entry = topic.ledger()[-1]
    assert (entry.purpose, entry.subject, entry.tokens) == ("placement", "Thermal drones", server.tokens)
    assert topic.get_extraction_budget() == initial_budget - server.tokens
