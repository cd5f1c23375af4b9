"""The shipped weights on invented sections, in fields that they were not trained on."""

import datetime
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.extraction import (
    TOPICS,
    build_pathological_sections,
    compute_pooled_scores,
    read_cases,
    score_case,
)
from benchmarks.training.extraction.labelled_sections import LABELS_PATH
from gist.budget import Budget, count_tokens
from gist.corpus.limits import MAX_SECTION_LENGTH
from gist.corpus.paper import Paper
from gist.extraction.local.explicit_relations import EXPLICIT_CONFIDENCE
from gist.extraction.reader import BATCH_SIZE, MIN_CONFIDENCE, LocalExtractor, read_paper
from gist.locations import ASSETS
from gist.text.keys import make_name_key

TOPIC = "Water Purification"
PAPER = Paper("p", "Cheaper Water Purification", datetime.date(2024, 1, 1), "We study water purification.")
NESTED_SECTION = """### 2.1 Membrane Filtration

Membrane filtration is the main route to water purification [1]. Existing membrane filtration methods fall \
into two categories: reverse osmosis [2] and forward osmosis [3].

### 2.2 Chemical Disinfection

Chemical disinfection is common in water purification [4, 5]. AquaZap [6] doses by itself.
"""


def extract_edges(text, topic=TOPIC):
    """Return the (parent, child) pairs with at least EXPLICIT_CONFIDENCE."""
    return {
        (relation.parent, relation.child)
        for relation in extract_and_validate(text, topic)
        if relation.confidence >= EXPLICIT_CONFIDENCE
    }


def extract_and_validate(text, topic=TOPIC):
    relations = read_paper(topic, replace(PAPER, related_work=text))
    previous_names = {None}
    for relation in relations:
        assert relation.quote and relation.quote in text
        assert relation.parent in previous_names
        assert make_name_key(relation.child) not in {make_name_key(name) for name in previous_names if name}
        assert MIN_CONFIDENCE <= relation.confidence <= 1
        previous_names.add(relation.child)
    return relations


def test_headings_are_parents_of_listed_categories_and_systems_are_excluded():
    assert extract_edges(NESTED_SECTION) == {
        (None, "Membrane filtration"),
        ("Membrane filtration", "Reverse osmosis"),
        ("Membrane filtration", "Forward osmosis"),
        (None, "Chemical disinfection"),
    }


def test_quote_is_heading_or_sentence_containing_child():
    quotes = {relation.child: relation.quote for relation in extract_and_validate(NESTED_SECTION)}
    assert all(child.lower() in quote.lower() for child, quote in quotes.items())
    assert quotes["Reverse osmosis"].startswith("Existing membrane")
    assert quotes["Reverse osmosis"].endswith("forward osmosis [3].")


@pytest.mark.parametrize("heading", ["### {}\n\n", "**{}.** ", "*{}:* ", "{}. ", "{} "])
def test_heading_style_does_not_change_categories(heading):
    text = (
        heading.format("Membrane Filtration")
        + "Many plants push water through fine pores for purification [1, 2].\n\n"
        + heading.format("Chemical Disinfection")
        + "Several studies add a reagent during water purification [3, 4]."
    )
    assert extract_edges(text) == {(None, "Membrane filtration"), (None, "Chemical disinfection")}


@pytest.mark.parametrize(
    ("enumeration", "expected_names"),
    [
        (
            "sand filtration [1], ion exchange [2] and solar distillation [3]",
            ["Sand filtration", "Ion exchange", "Solar distillation"],
        ),
        ("(1) sand filtration [1]; (2) ion exchange [2]", ["Sand filtration", "Ion exchange"]),
        ("thermal and electrical desalination [1, 2]", ["Thermal desalination", "Electrical desalination"]),
        (
            "carbon- and membrane-based methods [1]",
            ["Carbon-based purification", "Membrane-based purification"],
        ),
    ],
)
def test_enumeration_items_become_categories(enumeration, expected_names):
    text = f"Existing approaches to water purification can be divided into {enumeration}."
    assert extract_edges(text) == {(None, name) for name in expected_names}


def test_only_subsections_relevant_to_topic_are_extracted():
    text = (
        "### Water Purification\n\nWater purification methods include sand filtration [1] and "
        "ion exchange [2].\n\n### Bridge Inspection\n\nBridge inspection methods include "
        "ultrasonic testing [3] and thermal imaging [4]."
    )
    assert extract_edges(text) == {(None, "Sand filtration"), (None, "Ion exchange")}
    assert extract_edges(text, "Bridge Inspection") == {
        (None, "Ultrasonic testing"),
        (None, "Thermal imaging"),
    }


@pytest.mark.parametrize(
    "body",
    [
        "Bycatch reduction comprises escape panels and acoustic pingers.",
        "Bycatch reduction methods fall into two groups, escape panels and acoustic pingers.",
        "The two branches of bycatch reduction are escape panels and acoustic pingers.",
        "Bycatch reduction uses two techniques: escape panels and acoustic pingers.",
        "Bycatch reduction methods such as escape panels and acoustic pingers are common.",
        "#### Escape Panels\n\nThey let young cod out.\n\n#### Acoustic Pingers\n\nThey warn porpoises.",
    ],
)
def test_explicit_relations_are_extracted_out_of_domain(body):
    paper = replace(PAPER, title="Trawl Fisheries", related_work=f"### Bycatch Reduction\n\n{body}")
    assert {(relation.parent, relation.child) for relation in read_paper("Trawl Fisheries", paper)} >= {
        (None, "Bycatch reduction"),
        ("Bycatch reduction", "Escape panels"),
        ("Bycatch reduction", "Acoustic pingers"),
    }


def test_lists_of_systems_or_drawbacks_yield_no_categories():
    text = (
        "### Membrane Filtration\n\nMembrane filtration systems such as AquaZap [1] and PureFlo [2] "
        "are sold for water purification. Membrane filtration suffers from problems such as cost and waste."
    )
    assert extract_edges(text) == {(None, "Membrane filtration")}


def test_defined_acronym_is_expanded():
    text = "Water purification uses reverse osmosis (RO).\n\n### Batch RO\n\nIt speeds water purification."
    assert "Batch reverse osmosis" in {child for _, child in extract_edges(text)}


@pytest.mark.parametrize(
    "text",
    [
        NESTED_SECTION.replace("\n", "\r\n"),
        "\ufeff" + NESTED_SECTION,
        NESTED_SECTION.replace(" [", "\xa0["),
        NESTED_SECTION.replace("fi", "ﬁ"),
    ],
    ids=["windows", "byte order mark", "hard spaces", "ligatures"],
)
def test_line_endings_and_unicode_variants_do_not_change_edges(text):
    assert extract_edges(text) == extract_edges(NESTED_SECTION)


@pytest.mark.parametrize("text", [None, "", " \n", "## Related Work", "| a | b |", "$$x$$", "[1]"])
def test_section_without_prose_yields_no_relations(text):
    assert extract_and_validate(text) == ()


def test_sample_quotes_are_verbatim():
    with (ASSETS / "sample" / "papers.jsonl").open(encoding="utf-8") as lines:
        sections = [json.loads(line).get("related_work") for line in lines]
    assert sum(len(extract_and_validate(section, "Wildlife Monitoring")) for section in sections) > len(
        sections
    )


FRAGMENTS = (
    *"#*_()[]{}<>$\\|:;,.-–•@&\n\r\t \x00İßﬁ水²",
    *("\n\n", "\n### ", "**", "2.1 ", "(a) ", "[1]", " (RO)", " et al. 2019", "e.g. ", "-based ", "- and "),
    *(" and ", " of ", " such as ", " to reduce ", " up ", "methods"),
    *("Water purification ", "Sand filtration"),
)


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=120).map("".join),
    st.one_of(st.just(TOPIC), st.text(min_size=1, max_size=20)),
)
def test_arbitrary_text_and_topic_yield_deterministic_valid_tree(text, topic):
    assert extract_and_validate(text, topic) == extract_and_validate(text, topic)


@pytest.mark.parametrize("text", build_pathological_sections(4_000), ids=lambda text: ascii(text[:12]))
def test_extraction_terminates_on_repeated_unclosed_delimiters(text):
    """Exponential backtracking would hang this test. The benchmark measures the time at full size."""
    assert ("Membrane filtration", "Reverse osmosis") in extract_edges(
        f"{NESTED_SECTION}\n### Notes\n\n{text}"
    )


def test_longest_importable_section_is_extracted_and_charged_in_full():
    paragraph = "The coastal station logged water samples, rainfall totals and river levels each week.\n\n"
    text = paragraph * ((MAX_SECTION_LENGTH - len(NESTED_SECTION)) // len(paragraph)) + NESTED_SECTION
    assert ("Membrane filtration", "Reverse osmosis") in extract_edges(text)
    assert LocalExtractor().estimate_tokens(TOPIC, replace(PAPER, related_work=text)) == count_tokens(text)


def test_paper_exceeding_budget_is_skipped():
    short_papers = [
        replace(PAPER, id=str(number), related_work=NESTED_SECTION) for number in range(BATCH_SIZE + 1)
    ]
    budget = Budget(len(short_papers) * count_tokens(NESTED_SECTION))
    papers = [replace(PAPER, related_work=NESTED_SECTION * 50), *short_papers]
    batches = list(LocalExtractor().extract(TOPIC, papers, budget))
    assert [extraction.paper for batch in batches for extraction in batch] == [
        paper.id for paper in short_papers
    ]
    assert [len(batch) for batch in batches] == [BATCH_SIZE, 1]
    assert budget.remaining_tokens == 0


@pytest.fixture(scope="module")
def held_out_cases(shared_data):
    return list(read_cases(shared_data))


def test_training_labels_contain_no_text_or_benchmark_cases(held_out_cases):
    rows = [json.loads(line) for line in LABELS_PATH.read_text(encoding="utf-8").splitlines()]
    assert not {row["paper"] for row in rows} & {case.paper.id for case in held_out_cases}
    assert not {row["topic"] for row in rows} & set(TOPICS.values())
    assert {key for row in rows for key in row} == {"topic", "paper", "concepts"}
    assert not any('"' in json.dumps(list(concept.values())) for row in rows for concept in row["concepts"])


def test_scores_on_real_sections_exceed_thresholds(held_out_cases, encoder):
    """A fifth of the benchmark, scored by the smaller encoder. The thresholds detect regressions."""
    scored_cases = [
        score_case(case, read_paper(case.topic, case.paper), encoder) for case in held_out_cases[::5]
    ]
    precision, _, node_f1, edge_f1 = compute_pooled_scores(scored_cases)
    assert precision > 38
    assert node_f1 > 39
    assert edge_f1 > 22
