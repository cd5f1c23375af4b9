"""LLM calls under a budget: reserve each attempt's maximum cost, then settle from the reported usage."""

import math
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict, replace

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from gist.budget import Budget, BudgetExhausted, Charge, count_tokens
from gist.errors import GistError
from gist.llm.protocol import CallError, Llm, Request, Response, Usage
from gist.llm.reply_limit import PROBE, PROBE_SUBJECT, LimitCheck, LimitChecks
from gist.llm.settings import LlmSettings

INITIAL_RETRY_DELAY_SECONDS = 1.0
MAX_RETRY_DELAY_SECONDS = 120.0
HEARTBEAT_SECONDS = 2.0  # the maximum interval between the caller's chances to cancel
MAX_CONSECUTIVE_FAILURES = 3  # requests that failed on every attempt: the server is down
MAX_CONSECUTIVE_UNUSABLE_RESPONSES = 10  # unusable responses: the settings are wrong

Responses = list[tuple[str, Response]]  # each with its subject


class BudgetedClient:
    """One job's calls to `model`, charged to `budget`. After a fatal error it makes no further call."""

    def __init__(
        self, model: Llm, settings: LlmSettings, budget: Budget, limit_checks: LimitChecks | None = None
    ) -> None:
        if math.isfinite(budget.remaining_dollars) and not settings.price_known:
            raise GistError(
                f"A money cap cannot hold without the prices of {settings.model}. "
                "Set both input_price and output_price (0 if free), or remove max_dollars."
            )
        self.has_succeeded = False
        self._model = model
        self._settings = settings
        self._budget = budget
        self._in_flight_count = 0
        self._settled = threading.Condition()
        self._stopped = threading.Event()
        self._stop_error: BaseException | None = None
        self._subjects_by_future: dict[Future[Response], str] = {}
        self._failure_count = 0
        self._transient_error: CallError | None = None
        self._limit_checks: LimitChecks = {} if limit_checks is None else limit_checks
        self._limit_check = self._limit_checks.get(settings.server_key)
        self._has_probed = False

    def call(self, subject: str, request: Request) -> Response:
        """Send `request`. Raise BudgetExhausted, or CallError once the retries are exhausted."""
        if self._stop_error:
            raise self._stop_error
        reservation = self._reserve_max_cost(subject, request, blocking=True)
        try:
            response = self._call_with_retries(request, reservation)
        except CallError as failure:
            self._record_outcome(failure)
            raise
        self._record_outcome(None)
        return response

    def call_all(self, requests: Iterable[tuple[str, Request]]) -> Iterator[Responses]:
        """Yield responses as they arrive, omitting requests that exceed the budget or fail.

        While none arrives, yield an empty list every HEARTBEAT_SECONDS. After an error, the responses in
        flight are yielded before it is raised.
        """
        with ThreadPoolExecutor(self._model.concurrency) as executor:
            try:
                yield from self._submit_requests(requests, executor)
                while self._subjects_by_future:
                    yield from self._collect_responses()
            except (Exception, KeyboardInterrupt) as error:
                self.stop(error)
                while self._subjects_by_future:
                    yield from self._collect_responses()
            finally:
                self._stopped.set()
        if cause := self._stop_error or (None if self.has_succeeded else self._transient_error):
            raise cause

    def stop(self, cause: BaseException) -> None:
        self._stop_error = self._stop_error or cause
        self._stopped.set()

    def _submit_requests(
        self, requests: Iterable[tuple[str, Request]], executor: ThreadPoolExecutor
    ) -> Iterator[Responses]:
        """Submit `requests` in order, and skip one for its cost only when no call is in flight.

        The set of requests that the budget covers therefore does not depend on timing.
        """
        for subject, request in requests:
            needs_probe = self._model.concurrency > 1 and not (self._limit_check or self._has_probed)
            if self.has_succeeded and needs_probe:
                self._has_probed = True
                probe = executor.submit(self._probe_reply_limit)
                while not wait([probe], HEARTBEAT_SECONDS).done:
                    yield []
                probe.result()
            while not self._stopped.is_set():
                try:
                    reservation = self._reserve_max_cost(subject, request, blocking=False)
                except BudgetExhausted:
                    if not self._subjects_by_future:
                        break
                    yield from self._collect_responses()
                else:
                    future = executor.submit(self._call_with_retries, request, reservation)
                    self._subjects_by_future[future] = subject
                    break
            while len(self._subjects_by_future) >= self._get_concurrency():
                yield from self._collect_responses()
            if self._stopped.is_set():
                return

    def _get_concurrency(self) -> int:
        """Return 1 until a call has succeeded and the server is known to enforce the reply limit."""
        is_enforced = self._limit_check is not None and self._limit_check.status == "enforced"
        return self._model.concurrency if self.has_succeeded and is_enforced else 1

    def _probe_reply_limit(self) -> None:
        """Send the probe once. A transient error is not recorded, so the next run probes again."""
        full_length = replace(PROBE, max_tokens=max(PROBE.max_tokens, self._settings.max_reply_tokens))
        try:
            reservation = self._reserve_max_cost(PROBE_SUBJECT, full_length, blocking=False)
            check = LimitCheck.from_probe(self._call_once(PROBE, reservation))
        except BudgetExhausted:
            return
        except CallError as failure:
            if failure.is_fatal or failure.min_retry_delay is not None:
                return
            check = LimitCheck("unverified")
        if self._limit_check is None:  # the probe itself may have exceeded its reservation
            self._record_limit_check(check)

    def _record_limit_check(self, check: LimitCheck) -> None:
        self._limit_check = self._limit_checks[self._settings.server_key] = check

    def _collect_responses(self) -> Iterator[Responses]:
        done, _ = wait(self._subjects_by_future, HEARTBEAT_SECONDS, FIRST_COMPLETED)
        responses = []
        for future in [future for future in self._subjects_by_future if future in done]:
            subject, error = self._subjects_by_future.pop(future), future.exception()
            if error is None:
                responses.append((subject, future.result()))
                self._record_outcome(None)
            elif isinstance(error, CallError):
                self._record_outcome(error)
            elif not isinstance(error, BudgetExhausted):
                self.stop(error)
        if responses or not done:
            yield responses

    def _record_outcome(self, failure: CallError | None) -> None:
        if failure is None:
            self.has_succeeded, self._failure_count = True, 0
            return
        self._failure_count += 1
        if failure.min_retry_delay is not None:  # any other error is permanent, but only for its request
            self._transient_error = failure
        if self._failure_count >= MAX_CONSECUTIVE_FAILURES:
            self.stop(GistError(f"{self._failure_count} calls in a row failed. {failure}"))

    def _call_with_retries(self, request: Request, reservation: Charge) -> Response:
        failures: list[CallError] = []

        def attempt_call() -> Response:
            nonlocal reservation
            if failures:
                reservation = self._reserve_max_cost(reservation.subject, request, blocking=True)
            try:
                return self._call_once(request, reservation)
            except CallError as failure:
                failures.append(failure)
                raise

        def sleep_unless_stopped(seconds: float) -> None:
            if self._stopped.wait(seconds):
                raise failures[-1]

        backoff = wait_exponential(multiplier=INITIAL_RETRY_DELAY_SECONDS, max=MAX_RETRY_DELAY_SECONDS)
        retrying = Retrying(
            retry=retry_if_exception(_is_retryable),
            stop=stop_after_attempt(self._settings.retries + 1),
            wait=lambda state: max(backoff(state), failures[-1].min_retry_delay or 0),
            sleep=sleep_unless_stopped,
            reraise=True,
        )
        try:
            return retrying(attempt_call)
        except CallError as failure:
            if failure.is_fatal:
                self.stop(failure)
            raise

    def _call_once(self, request: Request, reservation: Charge) -> Response:
        usage: Usage | None = None  # if it stays unknown, the full reservation is spent
        try:
            response = self._model.call(request)
            usage = response.usage
            if usage is None and (output_tokens := count_tokens(response.text)) > reservation.tokens:
                usage = Usage(self._model.get_max_usage(request).input_tokens, output_tokens)
            return response
        except CallError as failure:
            usage = failure.usage
            raise
        finally:
            self._settle_reservation(reservation, usage)

    def _reserve_max_cost(self, subject: str, request: Request, blocking: bool) -> Charge:
        """If `blocking`, wait for calls in flight to refund their unused reservations before raising."""
        if self._limit_check and self._limit_check.status == "exceeded":
            raise GistError(self._limit_check.describe_overrun())
        usage = self._model.get_max_usage(request)
        dollars = self._settings.get_max_dollars(usage.input_tokens, usage.output_tokens)
        max_cost = Charge(subject, usage.total_tokens, dollars, self._settings.price_known)
        with self._settled:
            while True:
                try:
                    self._budget.reserve_charge(max_cost)
                except BudgetExhausted:
                    if not (blocking and self._in_flight_count):
                        raise
                    self._settled.wait()
                else:
                    self._in_flight_count += 1
                    return max_cost

    def _settle_reservation(self, reservation: Charge, usage: Usage | None) -> None:
        with self._settled:
            self._in_flight_count -= 1
            self._settled.notify_all()
            if usage is None:
                return
            tokens, dollars = usage.total_tokens, self._settings.compute_dollars(**asdict(usage))
            self._budget.settle_charge(reservation, tokens, dollars)
        if tokens > reservation.tokens or dollars > reservation.dollars:
            check = LimitCheck("exceeded", tokens, reservation.tokens)
            self.stop(GistError(check.describe_overrun()))
            self._record_limit_check(check)


def _is_retryable(error: BaseException) -> bool:
    delay = error.min_retry_delay if isinstance(error, CallError) else None
    return delay is not None and delay <= MAX_RETRY_DELAY_SECONDS
