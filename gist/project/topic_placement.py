"""Place terms in a topic's taxonomy."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from gist.budget import Budget
from gist.curation.values import Decision
from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.placement.placer import Placer, PlacerCache
from gist.placement.suggestions import LlmAccess, Terms, suggest_parents, validate_request
from gist.placement.values import Parent, Suggestion
from gist.progress import Progress, ignore_progress
from gist.project.history import TopicHistory
from gist.project.repositories.model_cache import StoredLimitChecks, open_placement_cache
from gist.project.review import Review
from storage.database import Database


class Placement:
    """Uses the latest step, including the curator's edits."""

    def __init__(
        self,
        database: Database,
        encoder: Encoder,
        history: TopicHistory,
        review: Review,
        open_budget: Callable[[], AbstractContextManager[Budget]],
    ) -> None:
        self._database, self._history, self._review = database, history, review
        self._open_budget, self._fitter = open_budget, PlacerCache(encoder)

    def suggest(
        self, terms: Terms, count: int = 5, use_model: bool = True, progress: Progress = ignore_progress
    ) -> list[Suggestion]:
        """Return `count` ranked parents per term. With `use_model`, the topic's LLM, if any, reranks them."""
        valid_terms, placer, llm = validate_request(terms, count), self._fit_placer(progress), None
        if use_model and (llm_settings := self._history.get_state().settings.language):
            cache = open_placement_cache(self._database, self._history.topic_id)
            llm = LlmAccess(llm_settings, self._open_budget, cache, StoredLimitChecks(self._database))
        return suggest_parents(placer, valid_terms, count, llm, progress)

    def other_parents(
        self, concept: str, count: int = 5, progress: Progress = ignore_progress
    ) -> tuple[Parent, ...]:
        """Rank parents for `concept`, except its descendants and current or rejected parents. Uses no LLM."""
        placer = self._fit_placer(progress)
        forbidden_edges = self._history.get_snapshot().active_overrides.build_constraints().forbidden
        concept_id = placer.taxonomy.find_concept_id(concept)
        rejected_parents = [parent for parent, child in forbidden_edges if child == concept_id]
        return placer.rank_other_parents(concept_id, count, rejected_parents)

    def propose(self, suggestion: Suggestion, parent: str | None = None) -> Decision:
        """Add the term to the review queue under `parent`, by default the top-ranked one."""
        term = suggestion.term
        if parent is None and not suggestion.parents:
            raise GistError(f"No parent was suggested for “{term.label}”. Name one.")
        parent_id = self._history.get_snapshot().taxonomy.find_concept_id(parent or suggestion.parents[0].id)
        score = next((candidate.score for candidate in suggestion.parents if candidate.id == parent_id), None)
        return self._review.propose(term.label, parent_id, score, term.definition)

    def _fit_placer(self, progress: Progress) -> Placer:
        state, head = self._history.get_state_and_head()
        return self._fitter.get_placer(head.taxonomy, state.settings.seed, progress)
