"""Place terms in a taxonomy file."""

from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path

from gist.budget import Budget
from gist.embeddings.factory import get_default_encoder
from gist.interchange.reading import read_taxonomy
from gist.llm.reply_limit import LimitChecks
from gist.llm.settings import LlmSettings
from gist.placement.choices import PlacementCache
from gist.placement.placer import PlacerCache
from gist.placement.suggestions import LlmAccess, Terms, suggest_parents, validate_request
from gist.placement.term_lists import fill_definitions, read_definitions
from gist.placement.values import Suggestion
from gist.progress import Progress, ignore_progress
from gist.project.project import Project
from gist.project.repositories.model_cache import NO_TOPIC, StoredLimitChecks, open_placement_cache

FILE_TOKEN_BUDGET = 100_000  # tokens

_PROCESS_CACHES: tuple[PlacementCache, LimitChecks] = (PlacementCache(), {})


def place_in_file(
    taxonomy: Path | str,
    terms: Terms,
    definitions: Path | str | None = None,
    count: int = 5,
    language: LlmSettings | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    progress: Progress = ignore_progress,
    project: Project | None = None,
) -> list[Suggestion]:
    """Return `count` ranked parents per term. `definitions` may define both concepts and terms.

    LLM responses are cached in the store of `project`, or else for the lifetime of the process.
    """
    valid_terms = validate_request(terms, count)
    definition_by_name = read_definitions(definitions) if definitions else {}
    defined_taxonomy, defined_terms = fill_definitions(
        read_taxonomy(taxonomy), valid_terms, definition_by_name
    )
    placer, llm = _get_fitter(Path(taxonomy).name).get_placer(defined_taxonomy, seed, progress), None
    if language:
        budget_context = nullcontext(budget or Budget(FILE_TOKEN_BUDGET))
        llm = LlmAccess(language, lambda: budget_context, *_open_caches(project))
    return suggest_parents(placer, defined_terms, count, llm, progress)


def _open_caches(project: Project | None) -> tuple[PlacementCache, LimitChecks]:
    if project is None or project.read_only:
        return _PROCESS_CACHES
    return open_placement_cache(project.database, NO_TOPIC), StoredLimitChecks(project.database)


@lru_cache(maxsize=2)
def _get_fitter(file_name: str) -> PlacerCache:
    """Return a cached fitter, since the dashboard places many terms in the same file."""
    return PlacerCache(get_default_encoder())
