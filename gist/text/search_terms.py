"""The search analyzer: text to lower-case English stems, without function words."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from gist.text.stems import stem_search_word
from gist.text.stop_words import FUNCTION_WORDS
from gist.text.tokens import tokenize_search_text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ANALYZER_VERSION = 1  # increment when a text's terms change, so that stored search indexes are rebuilt


def extract_terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_extract_chunk_terms, text.split())))


@lru_cache(maxsize=200_000)
def _extract_chunk_terms(chunk: str) -> tuple[str, ...]:
    return tuple(stem_search_word(word) for word in tokenize_search_text(chunk) if word not in FUNCTION_WORDS)


def count_terms(texts: Sequence[str] | pa.Array) -> tuple[csr_array, list[str]]:
    """Return the (texts, vocabulary) counts of `extract_terms`, and the sorted vocabulary.

    Arrow splits at whitespace, so that Python processes each distinct chunk only once.
    """
    import pyarrow.compute as pc
    from scipy.sparse import csr_array

    chunk_lists = pc.ascii_split_whitespace(pa.array(texts, pa.string()))
    chunks = chunk_lists.flatten().dictionary_encode()
    terms_by_chunk = list(map(_extract_chunk_terms, chunks.dictionary.to_pylist()))
    vocabulary = sorted(set(chain.from_iterable(terms_by_chunk)))
    column_by_term = {term: column for column, term in enumerate(vocabulary)}

    def build_incidence_matrix(columns: np.ndarray, offsets: np.ndarray, width: int) -> csr_array:
        return csr_array((np.ones(len(columns), np.int32), columns, offsets), (len(offsets) - 1, width))

    text_chunks = build_incidence_matrix(
        chunks.indices.to_numpy(), chunk_lists.offsets.to_numpy(), len(terms_by_chunk)
    )
    term_columns = np.array([column_by_term[term] for term in chain.from_iterable(terms_by_chunk)], np.int32)
    term_offsets = np.cumsum([0, *map(len, terms_by_chunk)], dtype=np.int32)
    counts = text_chunks @ build_incidence_matrix(term_columns, term_offsets, len(vocabulary))
    counts.sort_indices()
    return counts, vocabulary
