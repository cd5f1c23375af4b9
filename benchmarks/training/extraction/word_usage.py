"""The lexicon's usage table, counted from sections of any topic."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gist.extraction.local.section import parse_section
from gist.text import lexicon, word_classes

MAX_ENTRIES = 16_000
_COLUMN_BY_PRECEDING_CLASS = {
    word_class: lexicon.PRECEDING_OFFSET + i
    for i, group in enumerate(lexicon.PRECEDING_CLASSES)
    for word_class in group
}
_COLUMN_BY_FOLLOWING_CLASS = {
    word_class: lexicon.FOLLOWING_OFFSET + i
    for i, group in enumerate(lexicon.FOLLOWING_CLASSES)
    for word_class in group
}
_MID_SENTENCE_COLUMN = lexicon.COLUMN_COUNT
_OTHER_COLUMN = lexicon.COLUMN_COUNT + 1


def count_word_usage(sections: Iterable[str]) -> dict[str, NDArray]:
    """Return the tensors for the most frequent words, compound endings ("-based") and suffixes ("~ing")."""
    counts: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (_OTHER_COLUMN + 1))
    for section in sections:
        for sentence in parse_section(section):
            words = [] if sentence.level else sentence.words
            for i, word in enumerate(words[:-1]):
                if not word.lower or word.word_class in word_classes.PUNCTUATION:
                    continue
                row = counts[word.lower]
                row[lexicon.LOG_COUNT_COLUMN] += 1
                row[_COLUMN_BY_FOLLOWING_CLASS.get(words[i + 1].word_class, _OTHER_COLUMN)] += 1
                if i:
                    row[_MID_SENTENCE_COLUMN] += 1
                    row[lexicon.CAPITALIZED_COLUMN] += word.is_capitalized
                    row[_COLUMN_BY_PRECEDING_CLASS.get(words[i - 1].word_class, _OTHER_COLUMN)] += 1

    rows = {word: np.array(row) for word, row in counts.items()}
    for key, key_counts in list(rows.items()):
        if key_counts[lexicon.LOG_COUNT_COLUMN] < 20:  # rare words approximate unknown ones
            fallback_key = lexicon.make_fallback_key(key)
            rows[fallback_key] = rows.get(fallback_key, 0) + key_counts
    frequent_keys = sorted(rows, key=lambda word: (-rows[word][lexicon.LOG_COUNT_COLUMN], word))[:MAX_ENTRIES]
    frequent_keys.sort(key=lexicon.hash_word)
    table = np.array([rows[word] for word in frequent_keys], dtype=float)
    usage = table[:, : lexicon.COLUMN_COUNT] / table[:, :1]
    usage[:, lexicon.LOG_COUNT_COLUMN] = np.log(table[:, lexicon.LOG_COUNT_COLUMN]) / lexicon.LOG_COUNT_SCALE
    usage[:, lexicon.CAPITALIZED_COLUMN] = table[:, lexicon.CAPITALIZED_COLUMN] / np.maximum(
        table[:, _MID_SENTENCE_COLUMN], 1
    )
    return {
        "hashes": np.array([lexicon.hash_word(word) for word in frequent_keys], dtype=np.uint32),
        "usage": (usage.clip(0, 1) * 255).round().astype(np.uint8),
    }
