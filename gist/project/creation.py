"""Create a topic in one transaction."""

import uuid
from collections.abc import Callable
from pathlib import Path

from gist.errors import GistError
from gist.interchange.reading import read_taxonomy
from gist.pipeline.initial_step import build_initial_step
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.timeline import plan_step_ends
from gist.pipeline.topic_warnings import list_date_warnings, list_size_warnings
from gist.pipeline.values import NoPapersError
from gist.progress import Progress
from gist.project import topic_inputs
from gist.project.library import Library
from gist.project.repositories import topics
from gist.project.repositories.decisions import append_decision
from gist.project.repositories.ledger import LedgerRepository
from gist.project.repositories.steps import get_utc_now
from gist.project.store import Store
from gist.settings import Settings
from gist.taxonomy.model import Taxonomy


def load_initial_inputs(
    name: str,
    settings: Settings,
    library: Library,
    extractions_path: Path | str | None,
    warn: Callable[[str], None],
) -> TopicInputs:
    """Return the inputs of a new topic. `extractions_path` sets its extractor to "ready"."""
    library.require_papers(settings.scope.labelled_ids)
    extractions, skip_messages = (
        topic_inputs.read_precomputed(library, Path(extractions_path)) if extractions_path else ([], [])
    )
    for message in skip_messages:
        warn(f"Skipped {message}")
    if extractions:
        settings = settings.apply_changes({"extractor": "ready"})
    elif settings.extractor == "ready":
        raise GistError("The extractor “ready” needs a file of extractions. Pass one as `extractions`.")
    precomputed = {extraction.paper: extraction for extraction in extractions}
    return TopicInputs(name, settings, library, library.revision, precomputed, topic_inputs.get_today())


def create_topic(
    store: Store,
    topic: TopicInputs,
    start_from: Taxonomy | Path | str | None,
    encoder_name: str,
    require_unique_name: Callable[[str], None],
    progress: Progress,
) -> list[str]:
    """Plan the timeline of `topic`, save it with step 0, and return warnings about its papers."""
    imported = read_taxonomy(start_from) if isinstance(start_from, Path | str) else start_from
    try:
        ends = plan_step_ends(topic, progress)
    except NoPapersError:
        if imported is None:
            raise
        ends = []  # an imported taxonomy can be curated before any paper is imported
    topic_id = uuid.uuid4().hex
    step, taxonomy, log = build_initial_step(topic, imported, encoder_name, get_utc_now())
    with store.begin_write() as cursor:
        require_unique_name(topic.name)
        topics.insert_topic(cursor, topic_id, topic.name, ends, step, taxonomy)
        LedgerRepository(store.database, topic_id).add_precomputed(cursor, topic.precomputed.values())
        for decision in log:
            append_decision(cursor, topic_id, decision)
    return list_size_warnings(topic) + list_date_warnings(topic, ends, progress, include_early=True)
