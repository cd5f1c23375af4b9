"""What an LLM wrote about a concept, and where it is saved."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from gist.budget import Budget
from gist.llm.reply_limit import LimitChecks


class TextKey(NamedTuple):
    hash: str  # of the concept's id and, for a heading, its children's
    variant: str = ""  # for an unusable response, the hash of the request settings


@dataclass(frozen=True)
class ConceptText:
    label: str = ""  # only for a heading
    definition: str = ""
    error_message: str | None = None  # why a billed response is unusable


@dataclass(frozen=True)
class TextStore:
    load: Callable[[], dict[TextKey, ConceptText]]
    # Commits at once, with the budget's unrecorded charges. Otherwise an interrupted step would pay twice.
    save: Callable[[Mapping[TextKey, ConceptText], Budget], None]
    open_budget: Callable[[], AbstractContextManager[Budget]]
    limit_checks: LimitChecks
