import pytest

from gist.extraction.local.section import MARKED_RUN_IN_LEVEL, UNMARKED_RUN_IN_LEVEL, parse_section
from gist.text.lexicon import load_lexicon
from gist.text.markdown_tokens import tokenize_markdown


def join_words(sentence):
    return " ".join(word.text for word in sentence.words if not word.is_boundary or word.lower.isalpha())


def find_headings(text):
    return [(join_words(sentence), sentence.level) for sentence in parse_section(text) if sentence.level]


def test_numbered_headings_nest_despite_equal_markdown_level():
    text = "## 2.1 Irrigation\n\n## 2.1.1 Drip lines\n\nThey save water.\n\n## 2.2 Weeding\n\nHoes are old."
    headings_by_sentence = {
        join_words(s): [join_words(heading) for heading in s.iter_headings()] for s in parse_section(text)
    }
    assert headings_by_sentence["They save water"] == ["Drip lines", "Irrigation"]
    assert headings_by_sentence["Hoes are old"] == ["Weeding"]


@pytest.mark.parametrize(
    "heading",
    [
        "**Crop rotation.** ",
        "**Crop rotation**. ",
        "**Crop rotation:** ",
        "*Crop rotation.* ",
        "__Crop rotation__ ",
    ],
)
def test_emphasized_run_in_heading_is_detected(heading):
    assert find_headings(heading + "Farmers alternate beans and wheat.") == [
        ("Crop rotation", MARKED_RUN_IN_LEVEL)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Crop Rotation. Farmers alternate beans and wheat.",
        "Crop Rotation: Farmers alternate beans and wheat.",
        "Crop Rotation - Farmers alternate beans and wheat.",
        "Crop Rotation Many farmers alternate beans and wheat.",
        "Crop Rotation Crop rotation keeps the soil fertile.",
    ],
)
def test_run_in_heading_without_emphasis_is_detected(text):
    assert find_headings(text) == [("Crop Rotation", UNMARKED_RUN_IN_LEVEL)]


@pytest.mark.parametrize(
    "text",
    [
        "Farmers have alternated crops for centuries. We follow them.",
        "**Rotation** is what farmers call it.",
        "Hazel et al. (2019) propose a planner.",
        "**Algorithm 1** Rotation planner",
        "## Table 2: Yields by field",
    ],
)
def test_prose_and_captions_are_not_headings(text):
    assert find_headings(text) == []


def test_abbreviations_citations_and_line_breaks_do_not_end_sentence():
    text = "Legumes, e.g. clover (Hazel et al., 2019), fix the\nnitrogen in the soil. Wheat uses it."
    assert [join_words(sentence) for sentence in parse_section(text)] == [
        "Legumes clover fix the nitrogen in the soil",
        "Wheat uses it",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lan-guage", "language"),
        ("lan- guage", "language"),
        ("graphbased", "graph-based"),
        ("longrange", "long-range"),
        ("self-supervised", "self-supervised"),
        ("graph- and tree-based", "graph- and tree-based"),
        ("adapters - small layers", "adapters - small layers"),
    ],
)
def test_hyphenation_errors_are_repaired(text, expected):
    assert (
        " ".join(
            word.text for word in load_lexicon().repair_hyphenation(tokenize_markdown(text, 0, len(text)))
        )
        == expected
    )


def test_long_section_is_not_truncated():
    text = "Beans grow. " * 16_000
    assert parse_section(text)[-1].end == len(text.rstrip())
