"""Occurrences of names in titles and abstracts, which need no extraction and so cost no tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gist.integration.name_parsing import stem_text_word
from gist.integration.values import UsageCorpus
from gist.text.stop_words import make_word_set
from gist.text.tokens import tokenize_name

_MAX_NAME_STEMS = 5  # longer names are not searched for
_CLAUSE_PUNCTUATION = tuple(".,;:?!")
# "A model for X" and "X benchmarks" use X as a task; "using X" and "X loss" as a method.
_BEFORE_TASK = make_word_set("for in on")
_AFTER_TASK = make_word_set("task tasks benchmark benchmarks dataset datasets")
_BEFORE_METHOD = make_word_set("using via with by through use uses employ employs leverages leveraging")
_AFTER_METHOD = make_word_set("to for technique techniques strategy strategies mechanism module loss")
_TASK_FLAG, _METHOD_FLAG, _TITLE_FLAG = 1, 2, 4
_TOKEN_DTYPE = np.dtype([("hash", np.uint64), ("before", np.uint8), ("after", np.uint8)])


@dataclass(frozen=True)
class Occurrences:
    """Each matrix is a (names, texts) indicator of one kind of occurrence, with the topic's texts first."""

    in_text: sparse.csr_array
    as_task: sparse.csr_array
    as_method: sparse.csr_array
    in_title: sparse.csr_array
    topic_text_count: int

    def merge_groups(self, groups: sparse.csr_array) -> Occurrences:
        """Return the union of the occurrences of each group's names. `groups` is (groups, names)."""
        in_text, as_task, as_method, in_title = (
            (groups @ matrix).sign() for matrix in (self.in_text, self.as_task, self.as_method, self.in_title)
        )
        return Occurrences(in_text, as_task, as_method, in_title, self.topic_text_count)

    @cached_property
    def on_topic(self) -> sparse.csr_array:
        return self.in_text[:, : self.topic_text_count]

    @cached_property
    def document_frequency(self) -> NDArray:
        return self.in_text.sum(axis=1)

    @cached_property
    def topic_frequency(self) -> NDArray:
        return self.on_topic.sum(axis=1)

    @property
    def background_fraction(self) -> NDArray:
        return (self.document_frequency - self.topic_frequency) / max(
            self.in_text.shape[1] - self.topic_text_count, 1
        )

    @property
    def expected_frequency(self) -> NDArray:
        """The expected `topic_frequency` of a name that is independent of the topic."""
        return self.background_fraction * self.topic_text_count


def find_occurrences(names: Sequence[Sequence[str]], usage: UsageCorpus) -> Occurrences:
    """Find each of `names`, given as stems, as a contiguous n-gram in any word order.

    An n-gram's hash is the sum of its stems' hashes, so one pass per length finds all names.
    """
    texts = [*usage.on_topic, *usage.background]
    hashes = np.array([sum(map(_hash_stem, name)) % 2**64 for name in names], dtype=np.uint64)
    unique_hashes, hash_index_by_name = np.unique(np.append(hashes, np.uint64(0)), return_inverse=True)
    encoded_texts = [_encode_text(text) for text in texts]
    tokens = np.concatenate([np.empty(0, _TOKEN_DTYPE), *encoded_texts])
    text_index_by_token = np.repeat(np.arange(len(texts)), [len(encoded) for encoded in encoded_texts])
    prefilter = np.zeros(2**20, dtype=bool)
    prefilter[unique_hashes >> 44] = True
    token_hashes = ngram_hashes = tokens["hash"].copy()
    matches = []
    for length in range(1, _MAX_NAME_STEMS + 1):
        starts = np.flatnonzero(prefilter[ngram_hashes >> 44])
        positions = np.searchsorted(unique_hashes, ngram_hashes[starts]) % len(unique_hashes)
        is_match = unique_hashes[positions] == ngram_hashes[starts]
        starts = starts[is_match]
        matches.append(
            (
                positions[is_match],
                text_index_by_token[starts],
                tokens["before"][starts] | tokens["after"][starts + length - 1],
            )
        )
        ngram_hashes = ngram_hashes[:-1] + token_hashes[length:]
    hash_indexes, text_indexes, flags = map(np.concatenate, zip(*matches, strict=True))

    def build_matrix(mask: NDArray[np.bool_]) -> sparse.csr_array:
        entries = (np.ones(mask.sum()), (hash_indexes[mask], text_indexes[mask]))
        return sparse.csr_array(entries, shape=(len(unique_hashes), len(texts)))[
            hash_index_by_name[:-1]
        ].sign()

    as_task, as_method, in_title = (
        build_matrix(flags & flag > 0) for flag in (_TASK_FLAG, _METHOD_FLAG, _TITLE_FLAG)
    )
    return Occurrences(
        build_matrix(np.ones(len(flags), dtype=bool)), as_task, as_method, in_title, len(usage.on_topic)
    )


@lru_cache(maxsize=20_000)
def _encode_text(text: str) -> NDArray:
    """Return the stem hashes of `text`, with context flags for a name that starts or ends at each."""
    tokens = np.frombuffer(
        b"".join(map(_encode_chunk, [".", *text.replace("\n", " . ").split(), "."])), _TOKEN_DTYPE
    ).copy()
    tokens["before"][1:], tokens["after"][:-1] = tokens["before"][:-1].copy(), tokens["after"][1:].copy()
    tokens["before"][: 1 + len(tokenize_name(text.partition(". ")[0]))] |= _TITLE_FLAG
    return tokens[tokens["hash"] != 0]


@lru_cache(maxsize=200_000)
def _encode_chunk(chunk: str) -> bytes:
    """Encode a whitespace-delimited `chunk`. Punctuation is a token, so no n-gram matches across it."""
    words = [word.casefold() for word in tokenize_name(chunk)] + ["."] * chunk.endswith(_CLAUSE_PUNCTUATION)
    rows = [
        (
            _hash_stem(stem_text_word(word)),
            _TASK_FLAG * (word in _BEFORE_TASK) + _METHOD_FLAG * (word in _BEFORE_METHOD),
            _TASK_FLAG * (word in _AFTER_TASK) + _METHOD_FLAG * (word in _AFTER_METHOD),
        )
        for word in words
    ]
    return np.array(rows, dtype=_TOKEN_DTYPE).tobytes()


@lru_cache(maxsize=200_000)
def _hash_stem(stem: str) -> int:
    return int.from_bytes(blake2b(stem.encode(errors="replace"), digest_size=8).digest()) if stem else 0
