from hypothesis import given
from hypothesis import strategies as st

from gist.corpus.formats.pdf_layout import extract_blocks, extract_title, merge_fragments
from gist.corpus.formats.pdf_lines import HYPHEN, Line
from gist.corpus.related_work import find_related_work, section_to_markdown
from tests.corpus.sample_files import PROSE

TEXTS = [
    "2 Related Work",
    "Abstract",
    "References",
    "A",
    "1",
    "I.",
    " ",
    HYPHEN,
    f"a{HYPHEN}",
    "(“",
    f"{PROSE}.",
]
coordinates = st.sampled_from([-5.0, 0.0, 60.0, 72.0, 500.0, 1e30])
line_strategy = st.builds(
    Line,
    text=st.sampled_from(TEXTS) | st.text(min_size=1, max_size=9),
    page=st.integers(0, 9),
    left=coordinates,
    right=coordinates,
    baseline=coordinates,
    size=st.sampled_from([-10.0, 0.0, 8.0, 10.0, 12.0]),
    font=st.sampled_from(["", "Times-Roman", "Times-Bold", "Times-Italic"]),
    font_run_length=st.integers(0, 15),
)


@given(st.lists(line_strategy, min_size=1, max_size=25))
def test_arbitrary_lines_yield_single_line_blocks(fragments):
    lines = merge_fragments(sorted(fragments, key=lambda fragment: fragment.page))
    blocks = extract_blocks(lines)
    assert all(block.text and "\n" not in block.text and HYPHEN not in block.text for block in blocks)
    assert "\n" not in extract_title(lines)
    if build_section := find_related_work(blocks, is_flat=True):
        assert not section_to_markdown(build_section).endswith("#")


def build_line(text, page, left, baseline, size=10.0, font="Times-Roman"):
    return Line(text, page, left, left + 220, baseline, size, font, len(text))


def test_centred_heading_in_body_font_is_detected():
    def build_section(heading, top):
        return [
            build_line(heading, 0, 130, top),
            *(build_line(f"{PROSE}.", 0, 60, top - 12 * row) for row in (1, 2, 3)),
        ]

    blocks = extract_blocks(
        [*build_section("I. Introduction", 700), *build_section("II. Counting Walls", 640)]
    )
    assert [block.text for block in blocks if block.level] == ["I. Introduction", "II. Counting Walls"]


def test_paragraph_continues_across_columns_pages_and_running_headers():
    headers = [build_line(f"Journal of Walls, page {page}", page, 60, 780) for page in range(3)]
    blocks = extract_blocks(
        [
            *(headers[0], build_line("2 Related Work", 0, 60, 100, 12, "Times-Bold")),
            *(build_line("Walls were counted", 0, 60, 80), build_line("and they were also", 0, 60, 68)),
            *(
                build_line(f"weighed and mea{HYPHEN}", 0, 320, 700),
                build_line("1 A footnote on walls.", 0, 320, 60, 8),
            ),
            *(headers[1], build_line("sured with care.", 1, 60, 720), headers[2]),
        ]
    )
    assert [block.text for block in blocks] == [
        "2 Related Work",
        "Walls were counted and they were also weighed and measured with care.",
    ]
