import pytest

from benchmarks.detector import evaluate_detector
from tests.corpus.sample_files import read_file

CITING_TEXT = "Walls were counted [1], weighed [2] and drawn [3]."
OTHER_TEXT = "We go our own way."


def detect_section(*blocks):
    [record] = read_file("a.md", "\n\n".join(["# A title", "## Abstract", "We count.", *blocks]))
    return record.related_work


@pytest.mark.parametrize(
    "heading",
    [
        *("Related Work", "2. RELATED WORKS", "II. Prior Art", "2 Background and Related Work"),
        *(
            "Literature Review",
            "Previous work on walls",
            "Background",
            "Related Work8",
            "Prior Related Research",
        ),
        "096 1.1 RELATED WORK",
    ],
)
def test_section_is_detected_by_heading(heading):
    assert (
        detect_section("## Introduction", OTHER_TEXT, f"## {heading}", CITING_TEXT, "## Method", OTHER_TEXT)
        == CITING_TEXT
    )


@pytest.mark.parametrize(
    "blocks",
    [
        ["## 1 Introduction", OTHER_TEXT, "### 1.1 Related work", CITING_TEXT, "### 1.2 Outline", OTHER_TEXT],
        [
            "## 1 Introduction",
            OTHER_TEXT,
            f"**Related work.** {CITING_TEXT}",
            f"**Contributions.** {OTHER_TEXT}",
        ],
        ["## 1 Introduction", f"Related Work. {CITING_TEXT}", "The rest of this paper is about moss."],
        [
            "## 1 Method",
            OTHER_TEXT,
            OTHER_TEXT,
            OTHER_TEXT,
            "## References",
            "[1] Moss.",
            "## A Related Work",
            CITING_TEXT,
            "## B Proofs",
            OTHER_TEXT,
        ],
        [
            "## 2 Background",
            "Moss [4], ferns [5] and stones [6].",
            "## 5 Related Work",
            CITING_TEXT,
            "## 6 End",
            OTHER_TEXT,
        ],
        [
            "## 2 Related Work",
            "See Appendix A.",
            "## 3 Method",
            OTHER_TEXT,
            "## References",
            "## A Related Work",
            CITING_TEXT,
        ],
        ["**1 Introduction**", OTHER_TEXT, "**2 Related Work**", CITING_TEXT, "**3 Method**", OTHER_TEXT],
    ],
    ids=["subsection", "run-in", "unmarked run-in", "appendix", "over background", "over a pointer", "bold"],
)
def test_section_is_detected_at_any_position_and_depth(blocks):
    assert detect_section(*blocks) == CITING_TEXT


def test_headings_are_detected_in_plain_text_lines():
    lines = [
        "1 Introduction",
        OTHER_TEXT,
        "2 Related Work",
        CITING_TEXT,
        "3 The others were not counted",
        "3 Wall Counts",
        OTHER_TEXT,
    ]
    [record] = read_file("a.md", "\n".join([*lines, "# A prompt", "# Its input", "# Its output"]))
    assert record.related_work == f"{CITING_TEXT} 3 The others were not counted"


def test_section_numbers_restore_heading_levels():
    blocks = [
        "## 2 Related Work",
        "## 2.1 Walls",
        CITING_TEXT,
        "## 2.1.1 Old ones",
        CITING_TEXT,
        "## 3 Method",
        OTHER_TEXT,
    ]
    assert detect_section(*blocks) == f"### Walls\n\n{CITING_TEXT}\n\n#### Old ones\n\n{CITING_TEXT}"


@pytest.mark.parametrize(
    "blocks",
    [
        ["## 2 Background", "A wall is a row of stones."],
        ["## 2 Method", "### 2.1 Background", CITING_TEXT],
        ["## 2 Background Subtraction", CITING_TEXT],
        ["## 4 Comparison with the State of the Art", CITING_TEXT],
        [
            "## 4 Results",
            f"*Prior work* has shown less. {CITING_TEXT}",
            f"Related work is rare. {CITING_TEXT}",
        ],
        ["## 2 Related Work", "## 3 Method", CITING_TEXT],
    ],
)
def test_similar_headings_are_not_detected(blocks):
    assert detect_section("## 1 Introduction", OTHER_TEXT, *blocks) is None


def test_detection_accuracy_on_real_files_meets_targets(shared_data):
    results = [v for v in evaluate_detector(shared_data / "formats") if v.outcome != "rightly none"]
    assert not [result for result in results if result.outcome == "false find"]
    for is_pdf, min_accuracy in ((False, 0.95), (True, 0.85)):
        is_correct = [v.outcome == "right" for v in results if v.file.endswith(".pdf") == is_pdf]
        assert sum(is_correct) >= min_accuracy * len(is_correct) > 0
