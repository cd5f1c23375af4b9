"""Stored ids and hashes derive from these values. A change needs a migration."""

import pytest

from gist.corpus.identifiers import hash_title
from gist.taxonomy.names import derive_concept_id
from gist.text.keys import hash_texts, make_name_key, split_normalized_words


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Graph-Based Methods", "graph based method"),
        ("Bias, biases and analysis", "bia biase and analysis"),
        ("Queries, Classes, Patches, Boxes, Meshes", "query class patch box mesh"),
        ("Gas corpus loss", "gas corpus loss"),
        ("C++ and C# LLMs", "c++ and c# llm"),
        ("Ｃafé ﬁlters Straße", "café filter strasse"),
        ("snake_case", "snake_case"),
        (" ?! ", "?!"),
    ],
)
def test_name_key_is_stable(label, expected):
    assert make_name_key(label) == expected


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Bias mitigation", "cebb711d9d0"),
        ("Graph Neural Networks", "c2284455021"),
        ("graph neural network", "c2284455021"),
        ("深度学习", "c9bea2bda7a"),
    ],
)
def test_concept_id_is_stable(label, expected):
    assert derive_concept_id(label) == expected


def test_concept_id_is_stable_after_collision():
    assert derive_concept_id("Parsing", ["ceb6f099bde"]) == "c3597c02b16"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Naïve Bayes: Ｃafés!", ["naive", "bayes", "cafes"]),
        ("C++ vs. C#, snake_case", ["c++", "vs", "c#", "snake", "case"]),
        ("GPT-4’s Straße", ["gpt", "4", "s", "strasse"]),
        ("深度学习", ["深度学习"]),
        ("?!", []),
    ],
)
def test_normalized_words_are_stable(text, expected):
    assert split_normalized_words(text) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Naïve Bayes: A Study", -6536290066681974781),
        ("naivebayes a study", -6536290066681974781),
        ("?!", -6918641607864644315),
    ],
)
def test_title_hash_is_stable(title, expected):
    assert hash_title(title) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [-5426141060434712860]),
        ("graph", [-6210646487045013509]),
        ("café", [-2028992364774525097]),
        ("\ud800", [-1605760947944547635]),
    ],
)
def test_text_hash_is_stable(text, expected):
    assert hash_texts([text]).tolist() == expected
