"""LLM steps through the facade, against a server with injected faults."""

import logging
import shutil
import threading
from collections import Counter
from contextlib import suppress

import pytest

from gist import GistError, Project
from gist.errors import Cancelled
from gist.llm import budgeted_client
from tests.llm.scripted_server import KEY, ScriptedServer

TOPIC_NAME = "Wildlife Monitoring"
TRANSIENT_FAULTS = ["rate limit", "overloaded", "server error", "time-out", "hang-up", "web page"]
TOLERATED_FAULTS = ["no usage", "fenced"]
ERRORS_IN_200 = ["rate limit in 200", "error in choice"]
PER_PAPER_FAULTS = ["refusal", "cut", "prose", "wrong shape", "filtered", "moderated"]
FATAL_FAULT_MESSAGES = {
    "bad key": "refused the key",
    "no credit": "no credit left",
    "no such model": "model's name",
}


@pytest.fixture(scope="module")
def baseline_topic(initial_store, tmp_path_factory):
    with ScriptedServer() as server:
        topic = open_llm_topic(shutil.copy(initial_store, tmp_path_factory.mktemp("whole")), server)
        with topic.store.database.read():
            estimate, step = topic.estimate(), topic.advance()
    assert step.extracted_paper_count == estimate.paper_count == len(server.requests) >= 12
    assert (step.tokens_paid, step.dollars) == (server.tokens, pytest.approx(server.dollars))
    assert server.dollars < estimate.dollars < 4 * server.dollars
    return topic


@pytest.fixture
def topic(initial_store, server, tmp_path):
    topic = open_llm_topic(shutil.copy(initial_store, tmp_path), server)
    with topic.store.database.read():  # keeps the file open; reopening it per charge is slow
        yield topic


def open_llm_topic(path, server):
    topic = Project(path).topic(TOPIC_NAME)
    language = server.build_settings(retries=1, max_reply_tokens=300)
    topic.configure({"extractor": "llm", "language": language, "naming": False})
    return topic


def inject_fault(topic, server, fault, predicate):
    """Only the timeout fault gets a short timeout, because its tests tolerate a spurious one."""
    server.fault = lambda number, request: fault if predicate(number) else None
    topic.configure({"language.timeout": 0.3 if fault == "time-out" else 60})


def run_extraction_only(topic):
    """Advance `topic`, and cancel after the last paid call."""

    def cancel_at_training(activity, done, total):
        if activity.startswith("Training"):
            raise Cancelled("Extraction finished")

    with suppress(Cancelled):
        topic.advance(cancel_at_training)


def get_result(topic):
    head = topic.snapshot()
    return head.taxonomy, head.papers, topic.get_extractions(), head.boxes.centers.tobytes()


def get_spending(topic):
    return sum(entry.tokens for entry in topic.ledger()), sum(entry.dollars for entry in topic.ledger())


def assert_spending_within_bounds(topic, server):
    tokens, dollars = get_spending(topic)
    assert server.tokens <= tokens <= topic.settings.first_budget
    assert server.dollars - 1e-9 <= dollars <= topic.settings.max_dollars


def test_every_quote_is_verbatim(baseline_topic):
    for paper in baseline_topic.library.get_papers(list(baseline_topic.get_extractions())):
        relations = baseline_topic.get_extractions()[paper.id]
        assert relations
        assert all(relation.quote in paper.related_work for relation in relations)


@pytest.mark.parametrize("fault", [*TRANSIENT_FAULTS, "no usage", "cut", "too long", "filtered", "no credit"])
def test_spending_stays_within_both_caps_under_each_fault(topic, server, fault):
    # Counted from the start of each run, so that a fatal fault never hits a run's first call.
    inject_fault(topic, server, fault, lambda number: (number - previous_count) % 2 == 0)
    for cap in ({"first_budget": 4500}, {"first_budget": 10**6, "max_dollars": 0.012}):
        topic.configure(cap)
        previous_count = len(server.requests)
        with suppress(GistError):
            run_extraction_only(topic)
        assert len(server.requests) >= previous_count + 2
        assert_spending_within_bounds(topic, server)


def test_step_interrupted_by_each_fault_resumes_to_same_result(topic, server, baseline_topic):
    topic.configure({"language.concurrency": 2})
    for fault in (*TRANSIENT_FAULTS, *FATAL_FAULT_MESSAGES):
        saved_count, first_number = (
            len(topic.ledger_repository.load_extractions_by_paper("llm:scripted")),
            len(server.requests) + 1,
        )
        inject_fault(topic, server, fault, lambda number, first_number=first_number: number > first_number)
        with pytest.raises(GistError, match=FATAL_FAULT_MESSAGES.get(fault, "3 calls in a row failed")):
            topic.advance()
        assert (
            len(topic.ledger_repository.load_extractions_by_paper("llm:scripted")) == saved_count + 1
            or fault == "time-out"
        )
        assert topic.snapshot().step.number == 0
        assert_spending_within_bounds(topic, server)
    saved_count, previous_count = (
        len(topic.ledger_repository.load_extractions_by_paper("llm:scripted")),
        len(server.requests),
    )
    inject_fault(topic, server, None, lambda number: False)
    assert topic.advance().extracted_paper_count - saved_count == len(server.requests) - previous_count
    assert get_result(topic) == get_result(baseline_topic)


def test_advance_retries_transient_errors_and_gives_same_result(topic, server, baseline_topic):
    faults = [fault for fault in TRANSIENT_FAULTS if fault != "time-out"] + ERRORS_IN_200
    topic.configure({"language.retries": len(faults)})
    server.fault = lambda number, request: dict(enumerate(faults + TOLERATED_FAULTS, 2)).get(number)
    topic.advance()
    assert get_result(topic) == get_result(baseline_topic)
    assert_spending_within_bounds(topic, server)


def test_in_flight_responses_are_saved_on_interruption(topic, server, baseline_topic):
    for interruption, paper_count in ((Cancelled, 2), (KeyboardInterrupt, 7)):

        def interrupt(activity, done, total, interruption=interruption, paper_count=paper_count):
            if activity == "Reading papers" and done >= paper_count:
                raise interruption

        with pytest.raises(interruption):
            topic.advance(interrupt)
    topic.advance()
    assert set(Counter(server.answered_prompts).values()) == {1}
    assert (get_result(topic), get_spending(topic)[0]) == (
        get_result(baseline_topic),
        get_spending(baseline_topic)[0],
    )


def test_step_can_be_cancelled_during_retry_delay(topic, server, monkeypatch):
    def cancel(activity, done, total):
        if server.requests:
            raise Cancelled("Stop")

    monkeypatch.setattr(budgeted_client, "INITIAL_RETRY_DELAY_SECONDS", 100)
    monkeypatch.setattr(budgeted_client, "HEARTBEAT_SECONDS", 0.05)
    inject_fault(topic, server, "rate limit", lambda number: True)
    with pytest.raises(Cancelled):
        topic.advance(cancel)
    assert (len(server.requests), get_spending(topic)) == (1, (0, 0))


def test_in_flight_reservation_counts_as_spent_after_crash(topic, server, baseline_topic, tmp_path):
    def simulate_crash(number, request):
        if number == 4:
            topic.store.database.create_backup(tmp_path / "crashed.duckdb")
            return "no credit"
        return None

    topic.configure({"language.concurrency": 1})
    server.fault = simulate_crash
    with pytest.raises(GistError, match="no credit"):
        topic.advance()
    recovered = Project(tmp_path / "crashed.duckdb").topic(TOPIC_NAME)
    assert (
        len(recovered.ledger()),
        len(recovered.ledger_repository.load_extractions_by_paper("llm:scripted")),
    ) == (4, 3)
    assert recovered.ledger()[-1].tokens > max(entry.tokens for entry in topic.ledger())
    with recovered.store.database.read():
        recovered.advance()
    assert get_result(recovered) == get_result(baseline_topic)


def test_concurrent_and_sequential_calls_extract_same_papers_under_cap(
    topic, initial_store, server, tmp_path
):
    barrier = threading.Barrier(2, timeout=60)
    server.fault = lambda number, request: barrier.wait() * 0 if number in (2, 3) else None
    sequential = open_llm_topic(shutil.copy(initial_store, tmp_path / "single.duckdb"), server)
    sequential.configure({"language.concurrency": 1})
    probe_dollars = (40 * 1 + 16 * 5) / 1e6  # only concurrent calls need the probe
    for current, max_dollars in ((topic, 0.009 + probe_dollars), (sequential, 0.009)):
        current.configure({"max_dollars": max_dollars})
        with current.store.database.read():
            run_extraction_only(current)
    assert not barrier.broken
    assert topic.ledger_repository.load_extractions_by_paper(
        "llm:scripted"
    ) == sequential.ledger_repository.load_extractions_by_paper("llm:scripted")
    assert get_spending(topic)[1] == pytest.approx(get_spending(sequential)[1] + probe_dollars)


def test_unusable_response_affects_only_its_paper(topic, server, baseline_topic):
    server.fault = lambda number, request: dict(enumerate(PER_PAPER_FAULTS, 2)).get(number)
    topic.advance()
    failed_papers = {entry.paper for entry in topic.snapshot().papers if entry.error_message}
    assert len(failed_papers) == len(PER_PAPER_FAULTS)
    expected = {
        paper: () if paper in failed_papers else relations
        for paper, relations in baseline_topic.get_extractions().items()
    }
    assert topic.get_extractions() == expected


def test_permanently_rejected_paper_does_not_block_resumed_step(topic, server):
    server.fault = lambda number, request: (
        "too long" if number > 1 and request == server.requests[1] else None
    )
    run_extraction_only(topic)
    topic.advance()
    assert [entry.outcome for entry in topic.snapshot().papers].count("failed") == 1
    assert_spending_within_bounds(topic, server)


@pytest.mark.parametrize(("fault", "message"), [*FATAL_FAULT_MESSAGES.items(), ("redirect", "HTTP 307")])
def test_fatal_error_stops_after_one_unbilled_call(topic, server, fault, message):
    inject_fault(topic, server, fault, lambda number: True)
    with pytest.raises(GistError, match=message):
        topic.advance()
    assert (len(server.requests), get_spending(topic)) == (1, (0, 0))


def test_server_that_exceeds_reply_limit_gets_one_call_until_recheck(topic, server, gist):
    server.enforces_limit = False
    inject_fault(topic, server, "limit ignored", lambda number: number > 1)
    store = topic.store.database.path
    for reopened in (topic, Project(store).topic(TOPIC_NAME)):
        with pytest.raises(GistError, match="no cap can hold"):
            reopened.advance()
        assert (len(server.requests), get_spending(topic)[0]) == (2, server.tokens)
    with pytest.raises(GistError, match="no cap can hold"):
        topic.placement.suggest("Thermal drones")
    server.enforces_limit, server.fault = True, lambda number, request: None
    assert gist("step", TOPIC_NAME, "--recheck-server", "--db", store).returncode == 0
    assert len(server.probes) == 2


@pytest.mark.parametrize("unset_prices", [["input_price"], ["output_price"], ["input_price", "output_price"]])
def test_money_cap_requires_both_prices(topic, server, unset_prices):
    topic.configure({f"language.{name}": None for name in unset_prices})
    with pytest.raises(GistError, match="cannot hold without the prices"):
        topic.advance()
    assert not server.requests


def test_unknown_price_is_distinguished_from_free(topic, server, gist):
    store = topic.store.database.path
    topic.configure({"language.input_price": 0, "language.output_price": 0})
    assert topic.estimate().dollars == 0
    topic.configure({"language.output_price": None, "max_dollars": None})
    assert topic.estimate().dollars is None
    assert "price unknown" in gist("step", TOPIC_NAME, "--estimate", "--db", store).stdout
    run_extraction_only(topic)
    assert (
        f"unknown price of {server.tokens:,} of those tokens"
        in gist("ledger", TOPIC_NAME, "--db", store).stderr
    )


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"max_dollars": 0.006}, "The money cap was reached"),
        ({"first_budget": 4500, "language.max_reply_tokens": 2000}, "The step's token budget was reached"),
    ],
)
def test_skipped_papers_report_the_limit_that_was_reached(topic, server, limit, reason):
    topic.configure(limit)
    step = topic.advance()
    assert step.extracted_paper_count == len(server.requests)
    assert reason in {entry.reason for entry in topic.snapshot().papers}
    assert "failed" not in {entry.outcome for entry in topic.snapshot().papers}


def test_unusable_responses_are_retried_only_after_settings_change(topic, server, baseline_topic):
    server.fault = lambda number, request: {2: "cut", 3: "prose"}.get(number)
    first_step = topic.advance()
    request_count = len(server.requests)
    assert first_step.extracted_paper_count == request_count - 2
    topic.rewind(0)
    topic.advance()
    assert len(server.requests) == request_count
    topic.rewind(0)
    topic.configure({"language.max_reply_tokens": 600})
    topic.advance()
    assert len(server.requests) == request_count + 2
    assert topic.get_extractions() == baseline_topic.get_extractions()
    assert list(topic.get_extractions(first_step).values()).count(()) == 2


def test_changed_settings_make_a_step_due_for_failed_papers(topic, server):
    topic.configure({"steps": 1, "end": "2020-06-30"})
    server.fault = lambda number, request: "cut" if number == 2 else None
    assert len(topic.run()) == 1
    request_count = len(server.requests)
    topic.configure({"language.max_reply_tokens": 600})
    assert [step.extracted_paper_count for step in topic.run()] == [1]
    assert len(server.requests) == request_count + 1
    assert all(topic.get_extractions().values())


def test_key_is_sent_to_command_line_url_but_not_to_stored_url(topic, server, gist, monkeypatch):
    monkeypatch.delenv("GIST_API_BASE_URL")
    server.fault = lambda number, request: "bad key"
    command = ("step", TOPIC_NAME, "--db", topic.store.database.path)
    assert f"set GIST_API_BASE_URL={server.address}" in gist(*command).stderr
    assert "refused the key" in gist(*command, "--address", server.address).stderr
    gist(*command)
    monkeypatch.setenv("GIST_API_BASE_URL", f"{server.address}/other")
    gist(*command, "--address", server.address)
    assert server.keys == [None, f"Bearer {KEY}", None, None]


def test_key_is_sent_but_never_stored_printed_or_logged(topic, server, gist, caplog):
    caplog.set_level(logging.DEBUG)
    store = topic.store.database.path
    options = ("--model=scripted", f"--address={server.address}", "--input-price=1", "--output-price=5")
    processes = []
    for fault in ("bad key", "server error", None):
        server.fault = lambda number, request, fault=fault: fault
        processes.append(gist("step", TOPIC_NAME, *options, "--db", store))
    processes += [gist("ledger", TOPIC_NAME, "--db", store), gist("topics", "--json", "--db", store)]
    assert [process.returncode for process in processes] == [1, 1, 0, 0, 0]
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert "Worker died while serving [key]" in processes[1].stderr
    assert server.address in caplog.text
    assert KEY not in caplog.text + "".join(process.stdout + process.stderr for process in processes)
    with topic.store.database.read() as cursor:  # the file itself is compressed
        tables = [name for (name,) in cursor.execute("SHOW TABLES").fetchall()]
        stored = str([cursor.execute(f'FROM "{name}"').fetchall() for name in tables])
    assert server.address in stored
    assert KEY not in stored
