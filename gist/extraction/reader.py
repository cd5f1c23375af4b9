"""Local extraction of one paper's partial taxonomy with the trained scorers (App. B, without an LLM)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from gist.budget import Budget, count_tokens
from gist.corpus.paper import Paper
from gist.extraction.extractor import Extraction, ExtractionBatches, charge_papers
from gist.extraction.local.explicit_relations import add_explicit_mentions
from gist.extraction.local.naming import specialize_name
from gist.extraction.local.parents import TOPIC_INDEX, ParentFeatures, select_parents
from gist.extraction.local.passage import Passage
from gist.extraction.local.phrases import Phrase
from gist.extraction.local.shortlist import Mention, SectionFeatures, build_shortlist, select_mentions
from gist.numerics.mlp import Network
from gist.taxonomy.partial import Relation
from gist.text.keys import make_name_key

SCORERS_PATH = Path(__file__).with_name("local") / "scorers.safetensors"
BATCH_SIZE = 32
MIN_CONFIDENCE = 0.17
EXPLICIT_PARENT_BONUS = 4  # log odds
QUOTE_CONTEXT_WORDS = 30  # on each side of a phrase, within its sentence
# Tensor keys of the weights file, in the order of the fields of `Scorers` and of `Network`.
_SCORER_KEYS = ("category", "relevance", "verdict", "parent")
_NETWORK_KEYS = ("hidden", "hidden_bias", "output", "output_bias")


@dataclass(frozen=True)
class Scorers:
    category_scorer: Network  # whether a phrase names a category, on any topic
    relevance_scorer: Network  # whether a sentence's paragraph is about the topic
    final_scorer: Network  # whether a shortlisted phrase is a category of the topic
    parent_scorer: Network

    @classmethod
    def load(cls, path: Path) -> Scorers:
        tensors = load_file(path)
        return cls(*(Network.from_tensors(tensors, prefix, _NETWORK_KEYS) for prefix in _SCORER_KEYS))

    def save(self, path: Path) -> None:
        networks = (self.category_scorer, self.relevance_scorer, self.final_scorer, self.parent_scorer)
        tensors: dict[str, np.ndarray] = {}
        for prefix, network in zip(_SCORER_KEYS, networks, strict=True):
            tensors |= network.to_tensors(prefix, _NETWORK_KEYS)
        save_file(tensors, path)


@cache
def load_default_scorers() -> Scorers:
    return Scorers.load(SCORERS_PATH)


def read_paper(topic: str, paper: Paper) -> tuple[Relation, ...]:
    section = SectionFeatures.from_passage(Passage(topic, paper))
    return extract_relations(section, load_default_scorers()) if section else ()


def extract_relations(section: SectionFeatures, scorers: Scorers) -> tuple[Relation, ...]:
    """Return the relations of `section`, with each parent before its children."""
    category_logits = scorers.category_scorer(section.lexical_features)[:, 0]
    mentions, features = build_shortlist(section, category_logits, scorers.relevance_scorer)
    confidences = expit(scorers.final_scorer(features)[:, 0]) if mentions else np.empty(0)
    selected = {
        mentions[i]: float(confidences[i]) for i in select_mentions(mentions, confidences, MIN_CONFIDENCE)
    }
    confidence_by_mention, explicit_parents = add_explicit_mentions(section, category_logits, selected)
    mentions = sorted(confidence_by_mention, key=lambda mention: mention.phrase.first)
    confidences = np.array([confidence_by_mention[mention] for mention in mentions])
    parent_features = ParentFeatures(section, mentions, confidences)
    candidates, logits = [], []
    for child, mention in enumerate(mentions):
        indices, rows = parent_features.get_candidates(child)
        is_explicit = [
            i != TOPIC_INDEX and mentions[i].stems == explicit_parents.get(mention.stems) for i in indices
        ]
        candidates.append(indices)
        logits.append(scorers.parent_scorer(rows)[:, 0] + EXPLICIT_PARENT_BONUS * np.array(is_explicit))
    parents = select_parents(candidates, logits)
    return _build_relations(section.passage, mentions, confidences, parents)


def _build_relations(
    passage: Passage, mentions: list[Mention], confidences: NDArray, parents: list[int]
) -> tuple[Relation, ...]:
    relations: dict[int, Relation] = {}
    used_keys = {make_name_key(mention.name) for mention in mentions}
    queue = [TOPIC_INDEX]
    for parent in queue:
        parent_name = None if parent == TOPIC_INDEX else relations[parent].child
        for child in (child for child in range(len(mentions)) if parents[child] == parent):
            mention = mentions[child]
            name = specialize_name(mention.name, parent_name or passage.topic)
            if make_name_key(name) in used_keys:
                name = mention.name
            used_keys.add(make_name_key(name))
            quote = _get_quote(passage, mention.phrase)
            relations[child] = Relation(parent_name, name, quote, round(float(confidences[child]), 3))
            queue.append(child)
    return tuple(relations.values())


def _get_quote(passage: Passage, phrase: Phrase) -> str:
    """Return the heading or sentence that contains `phrase`."""
    span = passage.spans[passage.sentence_indices[phrase.first]]
    first = max(span.start, phrase.first - QUOTE_CONTEXT_WORDS)
    last = min(span.stop - 1, phrase.positions[-1] + QUOTE_CONTEXT_WORDS)
    return passage.text[passage.words[first].start : passage.words[last].end]


class LocalExtractor:
    """The extraction of a paper depends only on that paper and the topic."""

    name = "local-5"  # change it with the weights or the features

    def estimate_tokens(self, topic: str, paper: Paper) -> int:
        return count_tokens(paper.related_work or "")

    def extract(self, topic: str, papers: Sequence[Paper], budget: Budget) -> ExtractionBatches:
        charged = charge_papers(self, topic, papers, budget)
        extractions = (Extraction(paper.id, read_paper(topic, paper)) for paper in charged)
        yield from batched(extractions, BATCH_SIZE, strict=False)
