"""An LLM's choice of parent, and the caches that prevent paying for it twice."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import partial

from gist.llm.budgeted_client import BudgetedClient
from gist.llm.protocol import Cache, Request, Response, Usage
from gist.llm.settings import LlmSettings
from gist.placement.lorex import LorexLoop
from gist.placement.values import Method, Parent, Suggestion
from gist.taxonomy.model import Taxonomy


@dataclass(frozen=True)
class ParentChoice:
    """`parent` and `candidates` are keys from `get_candidate_key`. `parent` is None if undecided."""

    parent: str | None
    method: Method
    candidates: tuple[str, ...]

    def is_valid_for(self, candidates: Sequence[str]) -> bool:
        """Return whether `parent` is in `candidates`, and the LLM was offered the first of them."""
        return candidates[0] in self.candidates and (self.parent is None or self.parent in candidates)


@dataclass(frozen=True)
class PlacementCache:
    """`responses` has the calls of an unfinished term; `choices` survives edits that change prompts."""

    responses: Cache[str, Response] = field(default_factory=dict[str, Response])
    choices: Cache[str, ParentChoice] = field(default_factory=dict[str, ParentChoice])


class ParentChooser:
    def __init__(self, client: BudgetedClient, settings: LlmSettings, cache: PlacementCache) -> None:
        self._client, self._settings, self._cache = client, settings, cache

    def choose_parent(self, taxonomy: Taxonomy, suggestion: Suggestion) -> ParentChoice:
        """Return the cached or new choice for `suggestion`. Raise UnusableResponse or the client's errors."""
        term, keys = suggestion.term, {parent.id: get_candidate_key(parent) for parent in suggestion.parents}
        cache_key, candidates = self._make_cache_key(astuple(term)), tuple(keys.values())
        choice = self._cache.choices.get(cache_key)
        if choice is None or not choice.is_valid_for(candidates):
            loop = LorexLoop(
                taxonomy, term, partial(self._call_cached, term.label), self._settings.max_reply_tokens
            )
            if validated := loop.find_parent(list(keys)):
                choice = ParentChoice(keys[validated.parent], validated.method, candidates)
            else:
                choice = ParentChoice(None, "undecided", candidates)
            self._cache.choices[cache_key] = choice
        return choice

    def _call_cached(self, subject: str, request: Request) -> Response:
        cache_key = self._make_cache_key(astuple(request))
        if (response := self._cache.responses.get(cache_key)) is None:
            response = self._client.call(subject, request)
            if response.usage != Usage():
                self._cache.responses[cache_key] = response
        return response

    def _make_cache_key(self, value: object) -> str:
        model = (self._settings.address, self._settings.model, self._settings.reasoning_effort)
        return hashlib.sha256(json.dumps([model, value]).encode()).hexdigest()


def get_candidate_key(parent: Parent) -> str:
    """Return a key that changes when `parent` or an ancestor is renamed or moved."""
    return f"{parent.id}: {' > '.join(parent.path)}"
