"""Suggest parents for a list of terms, optionally validated by an LLM."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from gist.budget import Budget, BudgetExhausted
from gist.errors import GistError
from gist.llm.budgeted_client import MAX_CONSECUTIVE_UNUSABLE_RESPONSES, BudgetedClient
from gist.llm.factory import open_model
from gist.llm.protocol import UnusableResponse
from gist.llm.reply_limit import LimitChecks
from gist.llm.settings import LlmSettings
from gist.placement.choices import ParentChooser, PlacementCache
from gist.placement.placer import MAX_LLM_CANDIDATES, Placer
from gist.placement.values import Suggestion, Term
from gist.progress import Progress

Terms = str | Term | Iterable[str | Term]


@dataclass(frozen=True)
class LlmAccess:
    settings: LlmSettings
    open_budget: Callable[[], AbstractContextManager[Budget]]
    cache: PlacementCache
    limit_checks: LimitChecks


def validate_request(terms: Terms, count: int) -> list[Term]:
    """Return `terms` as a validated list. `count` is the number of parents requested per term."""
    if count < 1:
        raise GistError(f"`count` must be at least 1, but is {count}.")
    terms = [terms] if isinstance(terms, str | Term) else terms
    unvalidated = (Term(term) if isinstance(term, str) else term for term in terms)
    return [Term.from_user_input(term.label, term.definition) for term in unvalidated]


def suggest_parents(
    placer: Placer, terms: Sequence[Term], count: int, llm: LlmAccess | None, progress: Progress
) -> list[Suggestion]:
    suggestions = placer.suggest_parents(terms, max(count, MAX_LLM_CANDIDATES) if llm else count, progress)
    if llm:
        with llm.open_budget() as budget:
            _validate_with_llm(suggestions, placer, llm, budget, progress)
    return [replace(suggestion, parents=suggestion.parents[:count]) for suggestion in suggestions]


def _validate_with_llm(
    suggestions: list[Suggestion], placer: Placer, llm: LlmAccess, budget: Budget, progress: Progress
) -> None:
    """Update `suggestions` in place. A failure before the first response raises; a later one adds a note."""
    client = BudgetedClient(open_model(llm.settings), llm.settings, budget, llm.limit_checks)
    chooser, unusable_count = ParentChooser(client, llm.settings, llm.cache), 0
    for index, suggestion in enumerate(suggestions):
        progress("Asking the language model", index, len(suggestions))
        if suggestion.existing is not None or not suggestion.parents:
            continue
        try:
            suggestions[index] = placer.apply_llm_choice(suggestion, chooser, llm.settings.trust)
            unusable_count = 0
        except GistError as error:
            is_budget_exhausted = isinstance(error, BudgetExhausted)
            if isinstance(error, UnusableResponse):
                unusable_count += 1
                if unusable_count == MAX_CONSECUTIVE_UNUSABLE_RESPONSES:
                    client.stop(
                        UnusableResponse(f"{unusable_count} replies in a row were of no use. {error}")
                    )
            elif not (client.has_succeeded or is_budget_exhausted):
                raise
            cause = "The budget is too small for a further call. " * is_budget_exhausted
            suggestions[index] = replace(suggestion, note=f"The ranker answered alone. {cause}{error}")
