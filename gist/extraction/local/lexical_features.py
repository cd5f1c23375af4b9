"""Topic-independent features of a phrase: its words, its neighbours and its discourse context.

The scorers' weights are positional: do not reorder the columns.
"""

import math
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from gist.embeddings.stem_embeddings import COSINE_SCALE, embed_stems
from gist.extraction.local.passage import PADDING_WORD, Passage
from gist.extraction.local.phrases import Phrase, PhraseKind, find_runs, group_enumerations
from gist.extraction.local.section import MARKED_RUN_IN_LEVEL, UNMARKED_RUN_IN_LEVEL, Sentence
from gist.numerics.mlp import Features
from gist.numerics.vectors import normalize_rows
from gist.text import word_classes
from gist.text.lexicon import Lexicon

_COLUMN_BY_CLASS = {word_class: column for column, word_class in enumerate(word_classes.CLASSES)}
_SIGNAL_COLUMNS = [
    _COLUMN_BY_CLASS[word_class]
    for word_class in (
        *("first_person", "example", "divide", "kind", "number", "contrast", "ordinal", "colon"),
        *("connective", "naming", "method", "task", "work", "propose", "use", "explore", "evaluative"),
        *("quantifier", "relative", "outcome"),
        *(word_classes.CITATION, word_classes.LIST_MARKER, word_classes.FORMULA),
    )
]
_CONTEXT_WORD_COUNT = 60
_NON_BOUNDARY_COLUMNS = slice(len(word_classes.BOUNDARIES), None)
_SUFFIX_GROUPS = (
    ("-based",),
    ("ing",),
    ("ion", "ment"),
    ("s",),
    ("ed",),
    ("al", "ive", "ic", "ous"),
    ("ity", "ness"),
)


def compute_lexical_features(passage: Passage, phrases: list[Phrase]) -> Features:
    """Return the (phrases, features) input of the category scorer."""
    kind, first, last, head_first, head_last = np.array(phrases).T
    head = np.maximum(last, head_last)
    length = last - first + 1 + head_last - head_first + 1
    classes = np.eye(len(_COLUMN_BY_CLASS), dtype=np.float32)[
        [_COLUMN_BY_CLASS[word.word_class] for word in passage.words]
    ]
    word_features = np.hstack([classes, _compute_word_features(passage)])
    prefix_sums = np.vstack([np.zeros_like(word_features[:1]), word_features.cumsum(axis=0)])
    phrase_sums = prefix_sums[last + 1] - prefix_sums[first]
    sentence_index = passage.sentence_indices[first]
    starts, stops = np.array([(span.start, span.stop) for span in passage.spans]).T
    signals = prefix_sums[:, _SIGNAL_COLUMNS]
    return np.hstack(
        [
            *(word_features[index] for index in (first - 1, first, head, head + 1)),
            classes[first - 2],
            classes[head + 2],
            np.minimum(phrase_sums[:, _NON_BOUNDARY_COLUMNS], 1),
            word_features[last, len(_COLUMN_BY_CLASS) :] * (kind == PhraseKind.SHARED_HEAD)[:, None],
            np.minimum(signals[first] - signals[starts[sentence_index]], 1),
            np.minimum(signals[stops[sentence_index]] - signals[last + 1], 1),
            np.minimum(signals[stops] - signals[starts], 1)[sentence_index - 1, :10]
            * (sentence_index > 0)[:, None],
            np.eye(len(PhraseKind), dtype=np.float32)[kind],
            np.eye(7, dtype=np.float32)[np.minimum(length, 7) - 1],
            np.log1p(first - starts[sentence_index])[:, None] / 3,
            _compute_enumeration_features(passage, classes)[last],
            _compute_repetition_features(passage, phrases),
            _compute_sentence_features(passage)[sentence_index],
            _compute_embedding_features(passage, first, last, head),
        ],
        dtype=np.float32,
    )


def _compute_embedding_features(passage: Passage, first: NDArray, last: NDArray, head: NDArray) -> Features:
    """Return the cosine of each phrase to its following and preceding words, the section and the title."""
    prefix_sums = np.vstack([np.zeros_like(passage.vectors[:1]), passage.vectors.cumsum(axis=0)])
    phrase_vectors = normalize_rows(
        prefix_sums[last + 1] - prefix_sums[first] + passage.vectors[head] * (head > last)[:, None]
    )
    context_end = np.minimum(last + 1 + _CONTEXT_WORD_COUNT, len(passage.words))
    context_start = np.maximum(first - _CONTEXT_WORD_COUNT, 0)
    contexts = [
        prefix_sums[context_end] - prefix_sums[last + 1],
        prefix_sums[first] - prefix_sums[context_start],
        prefix_sums[-1],
        embed_stems(passage.title_stems),
    ]
    cosines = [(phrase_vectors * normalize_rows(vectors)).sum(axis=1) for vectors in contexts]
    return COSINE_SCALE * np.column_stack(cosines)


def _compute_sentence_features(passage: Passage) -> Features:
    """Return (sentences, features) that describe each sentence's position in the section."""
    sentences = passage.sentences
    paragraphs, blocks = passage.paragraphs, passage.blocks
    heading_count = sum(sentence.level > 0 for sentence in sentences)
    block_sizes = Counter(blocks)
    rows = []
    for i, (sentence, following) in enumerate(pairwise([*sentences, Sentence([PADDING_WORD], -1)])):
        rows.append(
            [
                0 < sentence.level < MARKED_RUN_IN_LEVEL,
                sentence.level == MARKED_RUN_IN_LEVEL,
                sentence.level == UNMARKED_RUN_IN_LEVEL,
                bool(sentence.level and following.level),
                bool(sentence.heading),
                bool(sentence.heading and sentence.heading.heading),
                i > 0 and sentences[i - 1].level > 0,
                i == 0 or paragraphs[i - 1] != sentence.paragraph,
                following.paragraph != sentence.paragraph,
                i == 0,
                i / len(sentences),
                math.log1p(i - max(blocks[i], 0)) / 2,
                math.log1p(block_sizes[blocks[i]]) / 3,
                math.log1p(sum(word.word_class == word_classes.CITATION for word in sentence.words)),
                any(
                    word.has_internal_capital or word.word_class in ("example", word_classes.CITATION)
                    for word in following.words[:2]
                ),
                math.log1p(heading_count) / 2,
                math.log1p(len(sentences)) / 3,
            ]
        )
    return np.array(rows, dtype=np.float32)


@lru_cache(maxsize=100_000)
def _compute_word_form_features(text: str, lexicon: Lexicon) -> Features:
    lower = text.lower()
    shape = (
        *(lower.endswith(suffixes) for suffixes in _SUFFIX_GROUPS),
        text[0].isupper(),
        text.rstrip("s").isupper(),
        any(part[1:] != part[1:].lower() and not part.rstrip("s").isupper() for part in text.split("-")),
        any(letter.isdigit() for letter in text),
        "-" in text,
        lower in word_classes.ACTION_NOUNS,
        text == PADDING_WORD.text,
    )
    return np.concatenate([np.sqrt(lexicon.get_usage(lower)), shape], dtype=np.float32)


def _compute_word_features(passage: Passage) -> Features:
    words = passage.words
    counts = Counter(passage.stem_keys)
    texts = (word.text if word.lower or word is PADDING_WORD else "." for word in words)
    form_features = [_compute_word_form_features(text, passage.lexicon) for text in texts]
    usage_features = [
        (word.is_emphasized, bool(word.acronym), 0 if word.is_boundary else min(counts[key], 8) / 8)
        for word, key in zip(words, passage.stem_keys, strict=True)
    ]
    return np.hstack([form_features, usage_features], dtype=np.float32)


def _compute_enumeration_features(passage: Passage, classes: Features) -> Features:
    """Return (words, features) of the enumeration that contains each word, and of the two words before it."""
    words, keys = passage.words, passage.stem_keys
    rows: list[tuple[float, ...]] = [(0,) * 8] * len(words)
    starts = np.full(len(words), 2)
    for span in passage.spans:
        for group in group_enumerations(passage, find_runs(passage, span)):
            size, heads = len(group), [keys[run[-1]] for run in group]
            cited_fraction = sum(words[run.stop].word_class == word_classes.CITATION for run in group) / size
            internal_capital_fraction = sum(words[run[-1]].has_internal_capital for run in group) / size
            group_features = (size > 1, size > 2, size > 3, cited_fraction, internal_capital_fraction)
            for run in group:
                item_features = (heads.count(keys[run[-1]]) > 1, run is group[0], run is group[-1])
                rows[run.start : run.stop] = [group_features + item_features] * len(run)
            starts[group[0].start : group[-1].stop] = group[0].start
    return np.hstack([np.array(rows, dtype=np.float32), classes[starts - 1] + classes[starts - 2] / 2])


def make_phrase_key(passage: Passage, phrase: Phrase) -> str:
    """Return a key that ignores inflection."""
    key = " ".join(passage.stem_keys[phrase.first : phrase.last + 1])
    return " ".join([key, *passage.stem_keys[phrase.head_first : phrase.head_last + 1]])


def _compute_repetition_features(passage: Passage, phrases: list[Phrase]) -> Features:
    """Return (phrases, features) of recurrence: in a heading, at a sentence start, in the abstract."""
    keyed = [(make_phrase_key(passage, phrase), phrase) for phrase in phrases]
    counts = Counter(key for key, _ in keyed)
    sentence_starts = {span.start for span in passage.spans}
    initial_counts = Counter(key for key, phrase in keyed if phrase.first in sentence_starts)
    heading_keys = {key for key, phrase in keyed if phrase.kind == PhraseKind.HEADING}
    summary = f" {' '.join(chain.from_iterable(passage.summary_stems))} "
    title = f" {' '.join(passage.title_stems)} "
    previous_counts: Counter[str] = Counter()
    rows = []
    for key, phrase in keyed:
        rows.append(
            (
                min(counts[key] - 1, 5) / 3,
                counts[key] > 1,
                previous_counts[key] > 0,
                initial_counts[key] > (phrase.first in sentence_starts),
                key in heading_keys,
                f" {key} " in summary,
                f" {key} " in title,
            )
        )
        previous_counts[key] += 1
    return np.array(rows, dtype=np.float32)
