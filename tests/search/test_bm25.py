import math

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from gist.search.bm25 import K1, B, Bm25, Segment
from gist.search.ranking import select_top_rows
from gist.text.search_terms import count_terms, extract_terms

WORDS = ("owl", "owls", "camera", "trap", "the", "of", "DNA", "GPT-4", "C++", "naïve", "(drone),", "検索")
texts = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


class ReferenceBm25(BM25Okapi):
    """rank-bm25 with Lucene's IDF, which is never negative."""

    def _calc_idf(self, counts):
        self.idf = {t: math.log(1 + (self.corpus_size - n + 0.5) / (n + 0.5)) for t, n in counts.items()}


@given(st.lists(texts, max_size=15), texts)
def test_scores_match_rank_bm25(corpus, query):
    corpus = ["owl", *corpus]
    expected = ReferenceBm25([extract_terms(text) for text in corpus], k1=K1, b=B).get_scores(
        extract_terms(query)
    ) / (K1 + 1)
    assert Bm25.from_texts(corpus).score_query(query) == pytest.approx(expected, rel=1e-5)


@given(st.lists(texts, min_size=1, max_size=8), st.lists(texts, min_size=1, max_size=8), texts)
def test_serialized_segments_with_obsolete_text_score_like_single_index(first_texts, second_texts, query):
    segments = [
        Segment.from_bytes(Segment.from_texts(batch).to_bytes())
        for batch in (["owl camera", *first_texts], second_texts)
    ]
    size = len(first_texts) + len(second_texts)
    rows = np.arange(-1, len(first_texts)), np.arange(len(first_texts), size)
    segmented = Bm25(list(zip(segments, rows, strict=True)), size)
    assert np.array_equal(
        segmented.score_query(query), Bm25.from_texts(first_texts + second_texts).score_query(query)
    )


@given(st.lists(st.text(), min_size=1, max_size=6))
def test_count_terms_matches_per_text_extraction(corpus):
    counts, vocabulary = count_terms(corpus)
    for row, text in zip(counts.toarray(), corpus, strict=True):
        assert np.repeat(vocabulary, row).tolist() == sorted(extract_terms(text))


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("Q-learning", "Deep Q learning", "Deep learning"),
        ("C++", "Compiling C++", "Compiling C"),
        ("GPT-4", "GPT 4 is tested", "GPT-3 is tested"),
        ("LLM", "Small LLMs", "Small LMs"),
        ("naive", "Naïve Bayes", "Bayes"),
        ("efficient", "E\ufb03cient attention", "Attention"),
        ("検索", "文書検索の研究", "文書の研究"),
    ],
)
def test_query_matches_spelling_variants(query, text, other):
    matching, different = Bm25.from_texts([text, other]).score_query(query)
    assert matching > different


def test_segment_is_stored_under_fixed_tensor_keys():
    tensors = safetensors.numpy.load(Segment.from_texts(["owl", "owl owl"]).to_bytes())
    assert tensors.pop("keys").shape == (1,)
    expected = {"starts": [0, 2], "texts": [0, 1], "counts": [1, 2], "lengths": [1, 2]}
    assert {key: array.tolist() for key, array in tensors.items()} == expected


def test_match_has_positive_score_in_single_text_index():
    assert Bm25.from_texts(["owls"]).score_query("owl")[0] > 0
    assert len(Bm25.from_texts([]).score_query("owl")) == 0


@given(st.lists(st.integers(-1, 5), max_size=300), st.integers(1, 12))
def test_top_rows_match_full_sort(scores, count):
    expected = sorted((row for row, score in enumerate(scores) if score > 0), key=lambda row: -scores[row])
    assert select_top_rows(np.array(scores, np.float32), count).tolist() == expected[:count]
