"""Get each target's text: from the store, or else from the LLM within the budget."""

import hashlib
from collections.abc import Callable, Sequence

from gist.budget import Budget
from gist.errors import Cancelled, GistError
from gist.llm.budgeted_client import MAX_CONSECUTIVE_UNUSABLE_RESPONSES, BudgetedClient
from gist.llm.factory import open_model
from gist.llm.protocol import ChatRequest
from gist.llm.settings import LlmSettings
from gist.naming.prompts import parse_response
from gist.naming.targets import Target
from gist.naming.values import ConceptText, TextKey, TextStore
from gist.progress import Progress

ACTIVITY = "Writing names and definitions"


class TextWriter:
    def __init__(self, settings: LlmSettings, store: TextStore) -> None:
        self._settings, self._store, self._saved = settings, store, store.load()
        request_settings = (*settings.server_key, settings.max_reply_tokens, settings.reasoning_effort)
        self._variant = hashlib.sha256(repr(request_settings).encode()).hexdigest()

    def write_texts(
        self, targets: Sequence[Target], build_request: Callable[[Target], ChatRequest], progress: Progress
    ) -> tuple[dict[str, ConceptText], str | None]:
        """Return the usable texts by concept id and, if a target has none, a message with the cause.

        Only a cancellation is raised: the step does not depend on these texts.
        """
        cause = None
        if pending := [target for target in targets if not self._get_saved(target)]:
            with self._store.open_budget() as budget:
                try:
                    self._request_texts(pending, build_request, budget, progress)
                except Cancelled:
                    raise
                except GistError as error:
                    cause = str(error)
                if not cause and (refusal := next(iter(budget.rejections.values()), None)):
                    cap = "money cap" if refusal.is_money_cap else "step's token budget"
                    cause = f"The {cap} was reached."
        saved = {target.concept.id: text for target in targets if (text := self._get_saved(target))}
        texts = {id: text for id, text in saved.items() if not text.error_message}
        if len(texts) == len(targets):
            return texts, None
        errors = (text.error_message for text in saved.values() if text.error_message)
        cause = cause or next(errors, "The model did not answer.")
        missing_count = len(targets) - len(texts)
        return texts, f"{missing_count} of {len(targets)} concepts got no name or definition. {cause}"

    def _get_saved(self, target: Target) -> ConceptText | None:
        """A usable text is reused under any settings; an unusable one only under the same."""
        return self._saved.get(TextKey(target.hash)) or self._saved.get(TextKey(target.hash, self._variant))

    def _request_texts(
        self,
        targets: Sequence[Target],
        build_request: Callable[[Target], ChatRequest],
        budget: Budget,
        progress: Progress,
    ) -> None:
        client = BudgetedClient(open_model(self._settings), self._settings, budget, self._store.limit_checks)
        by_subject = {f"{target.concept.label} ({target.concept.id})": target for target in targets}
        requests = ((subject, build_request(target)) for subject, target in by_subject.items())
        done_count = error_count = 0
        interruption: BaseException | None = None
        try:
            for responses in client.call_all(requests):
                texts = {}
                for subject, response in responses:
                    text = parse_response(by_subject[subject], response)
                    texts[TextKey(by_subject[subject].hash, self._variant if text.error_message else "")] = (
                        text
                    )
                    error_count = error_count + 1 if text.error_message else 0
                    if error_count == MAX_CONSECUTIVE_UNUSABLE_RESPONSES:
                        message = f"Stopped after {error_count} unusable LLM responses in a row."
                        client.stop(GistError(f"{message} {text.error_message}"))
                if texts:
                    self._store.save(texts, budget)
                    self._saved |= texts
                    done_count += len(texts)
                try:
                    progress(ACTIVITY, done_count, len(targets))
                except (Cancelled, KeyboardInterrupt) as error:
                    interruption = error
                    client.stop(error)  # the responses in flight are paid for, so the loop still saves them
        finally:
            if interruption:  # takes precedence over a previous error of `client`
                raise interruption
