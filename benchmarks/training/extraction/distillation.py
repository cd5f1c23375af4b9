"""Stem embeddings: some axes are distilled from the sentence encoder, the rest come from co-occurrence."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds
from tokenizers import Tokenizer

from gist.embeddings.model_files import DEFAULT_ENCODER, find_model_file
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.embeddings.stem_embeddings import DIMENSION, DISTILLED_DIMENSION
from gist.numerics.vectors import normalize_rows
from gist.text.lexicon import hash_word
from gist.text.stems import stem_content_words

MIN_COUNT = 25
HALF_WEIGHT_FRACTION = 1e-3  # a stem with this fraction of all occurrences has weight 0.5
CONTEXT_STEM_COUNT = 3_000  # the most frequent stems
_WORD = re.compile(r"[a-z]{2,30}")


def build_stem_embeddings(sections: Iterable[str]) -> dict[str, NDArray]:
    """Embed the frequent stems of `sections`, and the encoder's vocabulary, which covers other fields."""
    paragraphs = [line for section in sections for line in section.lower().splitlines() if len(line) > 200]
    counts = Counter(word for paragraph in paragraphs for word in _WORD.findall(paragraph))
    vocabulary = Tokenizer.from_file(str(find_model_file(DEFAULT_ENCODER, "tokenizer.json"))).get_vocab()
    words = {word for word, count in counts.items() if count >= MIN_COUNT}
    words |= {word for word in vocabulary if re.fullmatch(r"[a-z]{3,}", word)}
    surface_forms: dict[str, str] = {}
    stem_counts: Counter[str] = Counter()
    for word in sorted(words, key=lambda word: (-counts[word], len(word), word)):
        for stem in stem_content_words(word):
            surface_forms.setdefault(stem, word)
            stem_counts[stem] += counts[word]
    ranked_stems = [stem for stem, _ in stem_counts.most_common()]
    fractions = np.array([stem_counts[stem] for stem in ranked_stems]) / counts.total()
    encoded = OnnxEncoder(DEFAULT_ENCODER).encode([surface_forms[stem] for stem in ranked_stems])
    frequent_stems = [stem for stem in ranked_stems if stem_counts[stem] >= MIN_COUNT]
    cooccurrence_vectors = _reduce_dimension(
        _compute_ppmi(paragraphs, frequent_stems),
        fractions[: len(frequent_stems)],
        DIMENSION - DISTILLED_DIMENSION,
    )
    vectors = np.hstack(
        [
            _reduce_dimension(encoded, fractions, DISTILLED_DIMENSION),
            np.pad(cooccurrence_vectors, ((0, len(ranked_stems) - len(frequent_stems)), (0, 0))),
        ]
    )
    return {
        "hashes": np.array([hash_word(stem) for stem in ranked_stems], dtype=np.uint32),
        "directions": (127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).round().astype(np.int8),
        "weights": (HALF_WEIGHT_FRACTION / (HALF_WEIGHT_FRACTION + fractions)).astype(np.float16),
    }


def _compute_ppmi(paragraphs: list[str], ranked_stems: list[str]) -> NDArray:
    """Return the (stems, CONTEXT_STEM_COUNT) positive pointwise mutual information within paragraphs."""
    index_by_stem = {stem: index for index, stem in enumerate(ranked_stems)}
    paragraph_stems = [
        {
            index_by_stem[stem]
            for word in set(_WORD.findall(text))
            for stem in stem_content_words(word)
            if stem in index_by_stem
        }
        for text in paragraphs
    ]
    columns = np.fromiter(chain.from_iterable(paragraph_stems), dtype=np.int32)
    occurrences = csr_array(
        (np.ones(len(columns), dtype=np.float32), columns, np.cumsum([0, *map(len, paragraph_stems)]))
    )
    cooccurrences = (occurrences.T @ occurrences[:, :CONTEXT_STEM_COUNT]).toarray()
    expected = np.outer(cooccurrences.sum(axis=1), cooccurrences.sum(axis=0) / cooccurrences.sum())
    return np.maximum(np.log((cooccurrences + 1) / (expected + 1)), 0)


def _reduce_dimension(vectors: NDArray, fractions: NDArray, dimension: int) -> NDArray:
    """Project `vectors` on their frequency-weighted principal axes, and normalise the rows."""
    weights = np.sqrt(fractions + 1e-6).astype(np.float32)
    vectors = normalize_rows(vectors) - np.average(normalize_rows(vectors), axis=0, weights=weights)
    axes = svds(vectors * np.sqrt(weights)[:, None], dimension, random_state=0)[2][::-1]
    return normalize_rows(vectors @ axes.T)
