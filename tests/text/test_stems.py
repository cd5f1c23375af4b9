"""Shipped weights and stored indexes are keyed by these stems. A change needs retraining or reindexing."""

import pytest

from gist.text.search_terms import extract_terms
from gist.text.stems import stem_content_words, stem_name_word
from gist.text.tokens import tokenize_name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Retrieval-Augmented Generation for the LLMs", ("retriev", "augment", "generat", "llms")),
        ("biases of universities", ("bias", "universiti")),
        ("organization and generalization", ("organiz", "general")),
        ("naïve text-to-speech into 3D", ("naïv", "text", "speech", "into", "3d")),
    ],
)
def test_extractor_stems_are_stable(text, expected):
    assert stem_content_words(text) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Text-to-speech synthesis methods", ["text>", "speech", "generat", ""]),
        ("Pre-training of GraphRAG", ["pretrain", "", "graph", "rag"]),
        ("Training-free quantisation", ["training fre", "quantiz"]),
        ("Bias biases", ["bia", "bias"]),
        ("Detectors reducing C++ parsers", ["detect", "mitig", "c++", "pars"]),
    ],
)
def test_name_stems_are_stable(name, expected):
    assert list(map(stem_name_word, tokenize_name(name))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What are the LLMs and CNNs?", ["llm", "cnn"]),
        ("Q-learning in C++ with GPT-4", ["q", "learn", "c++", "gpt", "4"]),
        ("Naïve generalizations", ["naiv", "general"]),
        ("深度 learning", ["深", "度", "learn"]),
    ],
)
def test_search_terms_are_stable(text, expected):
    assert extract_terms(text) == expected
