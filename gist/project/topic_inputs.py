"""Assemble a topic's inputs to the pipeline."""

import datetime
from pathlib import Path

from gist.embeddings.encoder import Encoder
from gist.errors import GistError
from gist.extraction.extractor import Extraction, Extractor
from gist.extraction.precomputed import PrecomputedExtractor, ground_quotes, read_extractions
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.values import PRECOMPUTED_EXTRACTOR
from gist.project.library import Library
from gist.project.repositories.ledger import LedgerRepository
from gist.settings import Settings
from storage.database import Database


def get_today() -> datetime.date:
    return datetime.date.today()


def load_topic_inputs(
    name: str, settings: Settings, library: Library, ledger: LedgerRepository
) -> TopicInputs:
    precomputed = (
        ledger.load_extractions_by_paper(PRECOMPUTED_EXTRACTOR) if settings.extractor == "ready" else {}
    )
    return TopicInputs(name, settings, library, library.revision, precomputed, get_today())


def read_precomputed(library: Library, path: Path) -> tuple[list[Extraction], list[str]]:
    """Return the extractions in `path` whose papers are in `library`, and a message per skipped entry."""
    relations, skip_messages = read_extractions(path)
    papers = library.get_papers(list(relations))
    existing_ids = {paper.id for paper in papers}
    skip_messages += (
        f"{path.name}: the paper {id} is not in the library" for id in relations if id not in existing_ids
    )
    if not papers:
        cause = skip_messages[0] if skip_messages else "It is empty"
        raise GistError(
            f"{path.name} has no usable line. {cause}. Each line is "
            '{"paper": id, "edges": [{"parent", "child", "quote"}]}, for a paper that has been imported.'
        )
    extractions = [Extraction(paper.id, ground_quotes(relations[paper.id], paper)) for paper in papers]
    return extractions, skip_messages


def create_extractor(topic: TopicInputs, encoder: Encoder, database: Database) -> Extractor:
    settings = topic.settings
    if settings.extractor == "ready":
        return PrecomputedExtractor(topic.precomputed)
    if settings.extractor == "llm" and settings.language:
        from gist.extraction.llm.extractor import LlmExtractor
        from gist.project.repositories.model_cache import StoredLimitChecks

        return LlmExtractor(settings.language, encoder, StoredLimitChecks(database))
    from gist.extraction.reader import LocalExtractor

    return LocalExtractor()
