"""Load the inputs of a step, run the pipeline outside any transaction, and save the result in one."""

import datetime
from functools import partial

from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.naming.values import TextStore
from gist.pipeline.costs import compute_extraction_budget
from gist.pipeline.inputs import ExtractionStore
from gist.pipeline.step import StepInputs, run_step
from gist.progress import Progress
from gist.project.history import TopicHistory
from gist.project.library import Library
from gist.project.repositories.ledger import LedgerRepository
from gist.project.repositories.model_cache import StoredLimitChecks
from gist.project.repositories.steps import get_utc_now, save_step
from gist.project.store import Store
from gist.project.topic_inputs import create_extractor, load_topic_inputs
from storage import topics


def run_and_save_step(
    store: Store,
    library: Library,
    encoder: Encoder,
    history: TopicHistory,
    ledger: LedgerRepository,
    end: datetime.date,
    progress: Progress,
) -> None:
    """Append the step that ends on `end` to the head of `history`. The caller holds the topic lock."""
    state, head = history.get_state_and_head()
    settings, number = state.settings, head.step.number + 1
    topic = load_topic_inputs(history.topic_name, settings, library, ledger)
    open_budget = partial(
        ledger.open_budget, tokens=settings.get_token_budget(number), max_dollars=settings.max_dollars
    )
    inputs = StepInputs(
        topic=topic,
        previous=head,
        end=end,
        token_budget=compute_extraction_budget(settings, number, ledger.list_entries()),
        extractor=create_extractor(topic, encoder, store.database),
        extractions=ExtractionStore(
            ledger.load_extractions, ledger.save_extractions, partial(open_budget, "reading")
        ),
        texts=TextStore(
            ledger.load_texts,
            ledger.save_texts,
            partial(open_budget, "naming"),
            StoredLimitChecks(store.database),
        ),
        encoder=encoder,
        embed_papers=library.vectors,
        embed_reference=library.reference_vectors,
        get_time=get_utc_now,
    )
    result = run_step(inputs, progress)
    progress("Saving", 0, 0)
    with store.begin_write() as cursor:
        current_head, step = history.get_snapshot(), result.step
        if current_head.step.id != step.parent:
            raise GistError("The topic was rewound while the step ran. Advance again; nothing is paid twice.")
        if current_head.log[: step.log_position] != head.log:
            raise GistError("The database file was replaced while the step ran. Advance again.")
        save_step(
            cursor, history.topic_id, step, result.integration, result.papers, result.plan, result.forecast
        )
        topics.set_head(cursor, history.topic_id, step.id)
