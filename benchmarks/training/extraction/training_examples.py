"""Training targets for the scorers, from labelled sections."""

from collections.abc import Iterable, Iterator, Set
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.optimize import linear_sum_assignment

from benchmarks.training.extraction.labelled_sections import LabelledSection, mask_topic, narrow_topic
from gist.embeddings.stem_embeddings import embed_stems
from gist.extraction.local.lexical_features import compute_lexical_features
from gist.extraction.local.naming import build_name_words, expand_acronyms, get_name_stems
from gist.extraction.local.passage import Passage
from gist.extraction.local.shortlist import Mention, SectionFeatures
from gist.extraction.local.topicality import Topicality
from gist.numerics.mlp import Features
from gist.numerics.vectors import normalize_rows
from gist.text.lexicon import LEXICON_PATH, LOG_COUNT_COLUMN, Lexicon
from gist.text.markdown_tokens import tokenize_markdown
from gist.text.stems import stem_content_words

MIN_MATCH_SIMILARITY = 0.4
FREQUENT_LOG_COUNT = 0.55  # about 2,000 occurrences


@dataclass(frozen=True)
class TrainingExample:
    labelled: LabelledSection
    section: SectionFeatures
    topic_index: int  # the examples of one labelled topic are in the same fold
    is_relevant: NDArray[np.bool_]  # (sentences,): in a labelled paragraph, or under a labelled heading
    lexical_variants: list[Features]  # with the full lexicon and without its rare words; empty in a variant
    phrase_targets: NDArray[np.float32]  # (phrases,): how well each phrase matches a label


def build_training_examples(labelled_sections: Iterable[LabelledSection]) -> Iterator[TrainingExample]:
    index_by_topic: dict[str, int] = {}
    for labelled in labelled_sections:
        if section := SectionFeatures.from_passage(Passage(labelled.topic, labelled.paper)):
            topic_index = index_by_topic.setdefault(labelled.topic, len(index_by_topic))
            features: np.ndarray = section.lexical_features.astype(np.float16)  # halves the memory
            section = replace(section, lexical_features=features)
            phrase_targets = _compute_phrase_targets(labelled, section)
            lexical_variants = [features, _compute_out_of_domain_features(section)]
            yield TrainingExample(
                labelled,
                section,
                topic_index,
                _find_relevant_sentences(labelled, section),
                lexical_variants,
                phrase_targets,
            )
            for variant in [
                *narrow_topic(labelled),
                *([mask_topic(labelled)] if len(labelled.labels) > 2 else []),
            ]:
                passage = Passage(variant.topic, variant.paper)
                variant_section = replace(
                    section, passage=passage, topicality=Topicality.from_passage(passage)
                )
                yield TrainingExample(
                    variant,
                    variant_section,
                    topic_index,
                    _find_relevant_sentences(variant, variant_section),
                    [],
                    phrase_targets,
                )


def match_labels(example: TrainingExample, mentions: list[Mention]) -> dict[int, tuple[int, float]]:
    """Match `mentions` to labels one-to-one. Map each mention index to a label index and a similarity."""
    passage = example.section.passage
    similarities = np.zeros((len(mentions), len(example.labelled.labels)))
    for column, label in enumerate(example.labelled.labels):
        label_stems = _get_label_stems(passage, label.name)
        direction = normalize_rows(embed_stems(tuple(sorted(label_stems))))
        for row, mention in enumerate(mentions):
            cosine = float(normalize_rows(embed_stems(tuple(sorted(mention.stems)))) @ direction)
            similarities[row, column] = (
                _compute_dice(mention.stems, label_stems) + max(2 * cosine - 1, 0)
            ) / 2
    pairs = zip(*linear_sum_assignment(similarities**3, maximize=True), strict=True)
    return {
        int(i): (int(j), similarities[i, j]) for i, j in pairs if similarities[i, j] > MIN_MATCH_SIMILARITY
    }


def _compute_out_of_domain_features(section: SectionFeatures) -> Features:
    """Compute the lexical features without rare words, so that the scorer learns to use context."""
    passage = copy(section.passage)
    passage.lexicon = _load_frequent_word_lexicon()
    return compute_lexical_features(passage, section.phrases).astype(np.float16)


@cache
def _load_frequent_word_lexicon() -> Lexicon:
    tensors = load_file(LEXICON_PATH)
    is_frequent = tensors["usage"][:, LOG_COUNT_COLUMN] > 255 * FREQUENT_LOG_COUNT
    return Lexicon(tensors["hashes"][is_frequent], tensors["usage"][is_frequent])


def _find_relevant_sentences(labelled: LabelledSection, section: SectionFeatures) -> NDArray[np.bool_]:
    passage = section.passage
    starts = [sentence.start for sentence in passage.sentences]
    offsets = [label.offset + 1 for label in labelled.labels if label.offset >= 0]
    sentence_indices = np.maximum(np.searchsorted(starts, offsets, "right") - 1, 0)
    paragraphs, blocks = np.array(passage.paragraphs), np.array(passage.blocks)
    is_heading_of_label = np.isin(np.arange(len(starts)), blocks[sentence_indices])
    return (
        np.isin(paragraphs, paragraphs[sentence_indices])
        | np.isin(blocks, sentence_indices)
        | is_heading_of_label
    )


def _compute_phrase_targets(labelled: LabelledSection, section: SectionFeatures) -> NDArray[np.float32]:
    """Score the phrases that best match each label, by the overlap of name stems and of all stems."""
    passage = section.passage
    phrase_targets = np.zeros(len(section.phrases), dtype=np.float32)
    phrase_stems = [
        {stem for i in phrase.positions for stem in passage.stem_keys[i].split()}
        for phrase in section.phrases
    ]
    for label in labelled.labels:
        all_label_stems = set(stem_content_words(label.name))
        label_stems = _get_label_stems(passage, label.name)
        overlaps = np.zeros(len(phrase_targets))
        for row, phrase in enumerate(section.phrases):
            if phrase_stems[row] & all_label_stems and (words := build_name_words(passage, phrase)):
                name_overlap = _compute_dice(get_name_stems(passage, words), label_stems)
                overlaps[row] = 0.8 * name_overlap + 0.2 * _compute_dice(phrase_stems[row], all_label_stems)
        best_overlap = overlaps.max()
        if best_overlap > 0.6:
            phrase_targets = np.maximum(
                phrase_targets, (overlaps >= best_overlap - 0.02) * np.float32(best_overlap**2)
            )
    return phrase_targets


def _get_label_stems(passage: Passage, name: str) -> frozenset[str]:
    """Return the stems of `name` with acronyms expanded, as in the extractor's names."""
    words = tokenize_markdown(name, 0, len(name))
    return get_name_stems(passage, expand_acronyms(passage, words))


def _compute_dice(left: Set[str], right: Set[str]) -> float:
    return 2 * len(left & right) / (len(left) + len(right) or 1)
