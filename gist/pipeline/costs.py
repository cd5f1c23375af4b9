"""What it costs to extract a step's pending papers, and to name its concepts."""

import datetime
import math
from collections.abc import Iterable

from gist.extraction.extractor import Extractor
from gist.naming.prompts import TYPICAL_INPUT_TOKENS, TYPICAL_RESPONSE_TOKENS
from gist.pipeline.eligible_papers import EligiblePapers
from gist.pipeline.inputs import PreviousStep, TopicInputs
from gist.pipeline.values import Estimate, LedgerEntry
from gist.settings import Settings
from gist.taxonomy.model import Taxonomy

_NAMING_REQUEST_TOKENS = TYPICAL_INPUT_TOKENS + TYPICAL_RESPONSE_TOKENS
_MAX_NAMING_FRACTION = 0.2  # of the token budget; naming may also use what extraction leaves
_MIN_NEW_CONCEPT_FRACTION = 0.2  # of a full tree, in each step


class ExtractionCosts:
    def __init__(self, topic: TopicInputs, eligible: EligiblePapers, extractor: Extractor) -> None:
        self._topic, self._eligible, self._extractor = topic, eligible, extractor
        self.tokens = {paper.id: extractor.estimate_tokens(topic.name, paper) for paper in eligible.pending}

    def reserve_naming_tokens(self, settings: Settings, previous: Taxonomy, token_budget: int) -> int:
        """Return the part of `token_budget` that the plan leaves to naming.

        It ignores the saved texts, so that a resumed step has the same plan.
        """
        expected_tokens = self._count_naming_requests(settings, previous) * _NAMING_REQUEST_TOKENS
        spare_tokens = max(0, token_budget - min(self.tokens.values(), default=0))
        return min(expected_tokens, int(_MAX_NAMING_FRACTION * token_budget), spare_tokens)

    def estimate_step(
        self,
        settings: Settings,
        previous: PreviousStep,
        end: datetime.date,
        token_budget: int,
        max_dollars: float | None,
    ) -> Estimate:
        pending, naming_model = self._eligible.pending, settings.naming_model
        is_price_known = not (settings.extractor == "llm" or naming_model) or bool(
            settings.language and settings.language.price_known
        )
        dollar_limit = max_dollars if is_price_known and max_dollars is not None else math.inf
        total_tokens = sum(self.tokens.values())
        plan_budget = token_budget - self.reserve_naming_tokens(settings, previous.taxonomy, token_budget)
        fits_any_paper = plan_budget >= min(self.tokens.values(), default=0)
        fraction = (min(total_tokens, plan_budget) if fits_any_paper else 0) / max(total_tokens, 1)
        get_price = getattr(self._extractor, "estimate_dollars", None)
        dollars = fraction * sum(get_price(self._topic.name, p) for p in pending) if get_price else 0.0
        if dollars > dollar_limit:
            fraction, dollars = fraction * dollar_limit / dollars, dollar_limit
        tokens = round(fraction * total_tokens)
        request_count = min(
            self._count_naming_requests(settings, previous.taxonomy),
            (token_budget - tokens) // _NAMING_REQUEST_TOKENS,
        )
        if naming_model and (
            price := naming_model.compute_dollars(TYPICAL_INPUT_TOKENS, TYPICAL_RESPONSE_TOKENS)
        ):
            request_count = int(min(request_count, (dollar_limit - dollars) / price))
            dollars += request_count * price
        naming_tokens = request_count * _NAMING_REQUEST_TOKENS
        return Estimate(
            previous.step.number + 1,
            end,
            len(self._eligible.papers),
            len(pending),
            total_tokens,
            token_budget,
            round(fraction * len(pending)),
            tokens + naming_tokens,
            dollars if is_price_known else None,
            request_count,
            naming_tokens,
        )

    def _count_naming_requests(self, settings: Settings, previous: Taxonomy) -> int:
        """Estimate the undefined concepts of `previous` plus those that the step adds."""
        if not settings.naming_model:
            return 0
        concepts = [concept for id, concept in previous.concepts.items() if id != previous.root]
        size = min(settings.integration.size, len(self._eligible.papers))
        new_count = max(size - len(concepts), math.ceil(_MIN_NEW_CONCEPT_FRACTION * size))
        return new_count + sum(not concept.definition for concept in concepts)


def compute_extraction_budget(settings: Settings, step_number: int, ledger: Iterable[LedgerEntry]) -> int:
    """Return the token budget of the next step, `step_number`, minus the tokens spent on placement."""
    placement_tokens = sum(e.tokens for e in ledger if e.step is None and e.purpose == "placement")
    return max(0, settings.get_token_budget(step_number) - placement_tokens)


def compute_remaining_dollars(settings: Settings, ledger: Iterable[LedgerEntry]) -> float | None:
    """Return None if `settings.max_dollars` is unset."""
    if settings.max_dollars is None:
        return None
    return max(0.0, settings.max_dollars - sum(entry.dollars for entry in ledger))
