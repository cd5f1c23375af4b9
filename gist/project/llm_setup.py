"""Choosing an LLM: the fields of its settings, its API key, and spending outside a topic."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from gist.budget import Budget, Charge
from gist.llm import api_keys
from gist.llm.settings import DEFAULT_LOCAL_MODEL, PRICE_FIELDS, LlmSettings, normalize_base_url
from gist.project.project import Project
from gist.project.repositories.model_cache import StoredLimitChecks
from gist.settings import Settings


def get_llm_fields(settings: Settings, backend: str) -> dict[str, Any]:
    """Return the fields of `settings.language` if it uses `backend`, and otherwise the defaults."""
    if settings.language and settings.language.backend == backend:
        return settings.language.model_dump()
    defaults = {name: field.default for name, field in LlmSettings.model_fields.items()}
    return defaults | {"backend": backend, "model": DEFAULT_LOCAL_MODEL if backend == "local" else ""}


def describe_llm_field(name: str) -> str | None:
    return LlmSettings.model_fields[name].description


def get_server_key(fields: Mapping[str, Any]) -> tuple[str, str]:
    """Return the (base URL, model) to which the prices in unvalidated `fields` apply."""
    return normalize_base_url(fields["address"] or ""), fields["model"].strip()


def clear_prices(fields: dict[str, Any]) -> None:
    fields.update(dict.fromkeys(PRICE_FIELDS))


def describe_api_key(base_url: str) -> str:
    """Return a sentence on which key is sent to `base_url`, or how to set one. It never contains the key."""
    credentials = api_keys.get_credentials(base_url)
    if credentials.key:
        return f"It also receives {credentials.variable}, which is never saved."
    return api_keys.describe_missing_key(base_url)


def bind_api_key(changes: Mapping[str, Any]) -> AbstractContextManager[object]:
    """Bind GIST_API_KEY to the `language.address` in `changes`, which must come from the command line."""
    return api_keys.bind_key_to(changes.get("language.address"))


def reset_server_check(project: Project, settings: Settings) -> None:
    """Discard the stored reply limit check of the server in `settings.language`, if there is one."""
    if settings.language:
        StoredLimitChecks(project.database).reset(settings.language)


@contextmanager
def open_budget(
    max_tokens: int, settings: Settings, report_spending: Callable[[int, float | None], None]
) -> Iterator[Budget]:
    """Yield a budget that has no ledger, capped by `max_tokens` and `settings.max_dollars`.

    If tokens were spent, call `report_spending(tokens, dollars)` on exit, also after an error.
    `dollars` is None if the price is unknown.
    """
    reservations: list[Charge] = []
    budget = Budget(max_tokens, settings.max_dollars, reservations.append)
    try:
        yield budget
    finally:
        if spent_tokens := max_tokens - budget.remaining_tokens:
            dollars = sum(charge.dollars for charge in reservations + budget.pop_unrecorded())
            report_spending(
                spent_tokens, dollars if settings.language and settings.language.price_known else None
            )
