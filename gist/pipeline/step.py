"""One step of the method: filter relevant papers, plan, extract, integrate, forecast, name, diff.

Extractions are saved as they arrive, and the plan does not depend on them, so an interrupted step resumes
to the same result and pays for nothing twice. The caller saves everything else in one transaction.
"""

import datetime
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from gist.assignment.collection import PaperCollection
from gist.corpus.paper import Paper
from gist.curation.decisions import ActiveOverrides
from gist.curation.overlay import apply_overrides
from gist.embeddings.encoder import Encoder
from gist.emergence.forecast import compute_forecast
from gist.emergence.values import Forecast
from gist.errors import GistError
from gist.extraction.extractor import Extractor
from gist.integration.integrate import integrate
from gist.integration.values import EmbeddedPapers, Integration, UsageCorpus
from gist.naming.targets import remove_generated_text
from gist.naming.values import TextStore
from gist.naming.writer import ACTIVITY as NAMING_ACTIVITY
from gist.numerics.arrays import Vectors
from gist.pipeline.costs import ExtractionCosts
from gist.pipeline.eligible_papers import EligiblePapers, filter_relevant_papers
from gist.pipeline.extraction import extract_papers
from gist.pipeline.extraction_keys import remove_stale_evidence
from gist.pipeline.inputs import ExtractionStore, PreviousStep, TopicInputs
from gist.pipeline.naming import name_concepts
from gist.pipeline.values import Step, StepPaper
from gist.planning.plan import create_plan
from gist.planning.values import Plan
from gist.progress import Progress
from gist.taxonomy.diff import Change, diff_taxonomies
from gist.taxonomy.partial import PartialTaxonomy


@dataclass(frozen=True)
class StepInputs:
    topic: TopicInputs
    previous: PreviousStep
    end: datetime.date
    token_budget: int  # for extraction and naming
    extractor: Extractor
    extractions: ExtractionStore
    texts: TextStore
    encoder: Encoder
    embed_papers: Callable[[Sequence[Paper], Progress], Vectors]
    embed_reference: Callable[[Sequence[Paper], Progress], Vectors]  # with the reference encoder
    get_time: Callable[[], datetime.datetime]

    @property
    def number(self) -> int:
        return self.previous.step.number + 1

    @property
    def seed(self) -> int:
        return int(np.random.SeedSequence([self.topic.settings.seed, self.number]).generate_state(1)[0] >> 1)


@dataclass(frozen=True)
class StepResult:
    step: Step
    integration: Integration
    papers: Sequence[StepPaper]
    plan: Plan
    forecast: Forecast


def run_step(inputs: StepInputs, progress: Progress) -> StepResult:
    topic, timer = inputs.topic, _StageTimer(progress)
    previous, previous_forecast = _load_previous_model(inputs)

    with timer.measure_stage("gate", "Finding papers on the topic"):
        eligible = filter_relevant_papers(topic, inputs.previous.papers, inputs.end, progress)
    with timer.measure_stage("plan", "Choosing papers"):
        costs = ExtractionCosts(topic, eligible, inputs.extractor)
        token_costs, budget = costs.tokens, inputs.token_budget
        budget -= costs.reserve_naming_tokens(topic.settings, inputs.previous.taxonomy, budget)
        repeated_ids, step_plan = plan_papers(
            inputs, previous, previous_forecast, eligible, token_costs, budget, progress
        )
    with timer.measure_stage("read", "Reading papers"):
        selected_ids = [*repeated_ids, *step_plan.papers]
        entries = extract_papers(
            topic, eligible, token_costs, selected_ids, inputs.extractor, inputs.extractions, progress
        )
    with timer.measure_stage("integrate", "Training boxes and integrating"):
        papers = embed_topic_papers(inputs, list(eligible.papers.values()), progress)
        integration = integrate_extractions(inputs, previous, entries, eligible.background, papers)
    with timer.measure_stage("forecast", "Looking ahead"):
        next_forecast = forecast_concepts(inputs, integration, eligible, papers)
    naming_warning = None
    if model := topic.settings.naming_model:
        with timer.measure_stage("naming", NAMING_ACTIVITY):
            integration, naming_warning = name_concepts(
                integration, next_forecast, inputs.previous, eligible.papers, model, inputs.texts, progress
            )
    changes = diff_taxonomies(inputs.previous.taxonomy, integration.taxonomy, integration.merged)

    step = _summarize_step(inputs, integration, entries, changes, timer.metrics)
    return StepResult(
        replace(step, naming_warning=naming_warning), integration, entries, step_plan, next_forecast
    )


def plan_papers(
    inputs: StepInputs,
    previous: Integration,
    previous_forecast: Forecast | None,
    eligible: EligiblePapers,
    token_costs: Mapping[str, int],
    budget: int,
    progress: Progress,
) -> tuple[list[str], Plan]:
    """Return the ids of the papers to extract again, which have priority, and the plan for the rest."""
    if token_costs and budget < (min_cost := min(token_costs.values())):
        raise GistError(
            f"A budget of {budget:,} tokens is too small for step {inputs.number}: "
            f"the shortest unread paper takes {min_cost:,}. Raise the budget."
        )
    repeated_ids = []
    for id, cost in token_costs.items():
        if id in eligible.extracted and cost <= budget:
            repeated_ids.append(id)
            budget -= cost
    candidates = [paper for paper in eligible.pending if paper.id not in eligible.extracted]
    ids = [paper.id for paper in candidates]
    if all(token_costs[id] > budget for id in ids):
        return repeated_ids, Plan()
    return repeated_ids, create_plan(
        previous,
        previous_forecast,
        ids,
        inputs.embed_papers(candidates, progress),
        np.array([token_costs[id] for id in ids], dtype=np.int64),
        np.array([eligible.relevance[id] for id in ids]),
        budget,
        inputs.encoder,
        inputs.topic.settings.planning,
        inputs.seed,
    )


def embed_topic_papers(
    inputs: StepInputs, papers: Sequence[Paper], progress: Progress
) -> EmbeddedPapers | None:
    if not papers:
        return None
    collection = PaperCollection(papers, inputs.embed_reference(papers, progress))
    return EmbeddedPapers(collection, inputs.embed_papers(papers, progress))


def integrate_extractions(
    inputs: StepInputs,
    previous: Integration,
    entries: Sequence[StepPaper],
    background: Sequence[str],
    papers: EmbeddedPapers | None,
) -> Integration:
    """Integrate the extractions of `entries` into `previous`, subject to the curator's decisions."""
    # Non-binding overrides are already part of the previous taxonomy; only the binding ones still apply.
    overrides = ActiveOverrides(inputs.previous.log, since=len(inputs.previous.log))
    discarded = {(override.paper, override.parent, override.child) for override in overrides.discarded}
    extractions, partials = inputs.extractions.load(), []
    for entry in entries:
        if entry.extractor:
            relations = extractions[entry.extraction_key].relations
            retained = tuple(r for r in relations if (entry.paper, r.parent, r.child) not in discarded)
            partials.append(PartialTaxonomy(entry.paper, retained))
    settings, root = inputs.topic.settings, previous.taxonomy.root
    usage = UsageCorpus(background=background, supplies_names=settings.extractor != "ready")
    if papers:
        summaries = [paper.summary for paper in papers.collection.papers]
        usage = replace(usage, on_topic=summaries, vectors=papers.collection.vectors)
    result = integrate(
        previous,
        partials,
        overrides.build_constraints(),
        usage,
        inputs.encoder,
        settings.integration,
        settings.training,
        inputs.seed,
        papers,
    )
    concepts = {**result.taxonomy.concepts, root: previous.taxonomy.concepts[root]}
    taxonomy = apply_overrides(replace(result.taxonomy, concepts=concepts), overrides)
    return replace(result, taxonomy=remove_stale_evidence(taxonomy, entries, settings.scope.excluded_ids))


def forecast_concepts(
    inputs: StepInputs, integration: Integration, eligible: EligiblePapers, papers: EmbeddedPapers | None
) -> Forecast:
    if papers is None:
        return Forecast()
    overrides = ActiveOverrides(inputs.previous.log, since=len(inputs.previous.log))
    dates = [eligible.papers[id].date for id in papers.collection.ids]
    return compute_forecast(
        integration, papers.collection, dates, inputs.encoder, overrides.build_constraints().banned
    )


def _load_previous_model(inputs: StepInputs) -> tuple[Integration, Forecast | None]:
    """Return the previous integration and forecast. Weights and hypotheses of another encoder are dropped."""
    integration = inputs.previous.build_integration()
    integration = replace(integration, taxonomy=remove_generated_text(integration.taxonomy))
    if inputs.previous.step.encoder == inputs.encoder.name:
        return integration, inputs.previous.forecast
    return replace(integration, weights=None), None


def _summarize_step(
    inputs: StepInputs,
    integration: Integration,
    entries: Sequence[StepPaper],
    changes: tuple[Change, ...],
    stage_metrics: Mapping[str, float],
) -> Step:
    extracted = [entry for entry in entries if entry.outcome == "read"]
    return Step(
        id=uuid.uuid4().hex,
        parent=inputs.previous.step.id,
        number=inputs.number,
        end=inputs.end,
        settings=inputs.topic.settings,
        encoder=inputs.encoder.name,
        library_revision=inputs.topic.library_revision,
        log_position=len(inputs.previous.log),
        created=inputs.get_time(),
        budget=inputs.topic.settings.get_token_budget(inputs.number),
        concept_count=len(integration.taxonomy.concepts) - 1,
        topic_paper_count=len(entries),
        extracted_paper_count=len(extracted),
        extracted_tokens=sum(entry.tokens for entry in extracted),
        changes=changes,
        metrics={**integration.metrics, **stage_metrics},
    )


class _StageTimer:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.metrics: dict[str, float] = {}

    @contextmanager
    def measure_stage(self, name: str, activity: str) -> Iterator[None]:
        """Report `activity`, and record the duration of the block as the stored metric `{name}_seconds`."""
        self._progress(activity, 0, 0)
        start_time = time.perf_counter()
        yield
        self.metrics[f"{name}_seconds"] = time.perf_counter() - start_time
