"""Grouping a PDF's lines into headings and paragraphs by font, size and spacing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from gist.corpus.document import ABSTRACT_HEADING
from gist.corpus.formats.pdf_lines import HYPHEN, Line
from gist.corpus.outline import BACK_MATTER, STANDARD_SECTION, Block, strip_section_number
from gist.corpus.related_work import classify_heading
from gist.text.cleaning import to_single_line

_BOLD = re.compile(r"(?i:bold|medi|demi|black|heavy)|BX|[a-z]T?BI?$|[.-]BI?$")
_ITALIC = re.compile(r"(?i:ital|obli)|TI\d|[a-z]T?I$|[.-]It?$")
_SENTENCE_END = re.compile(r"[.?!:][\"”’)\d ]{0,3}$")
_CAPTION = re.compile(r"(?i:figure|fig\.|table) ?[\dIVX]{1,4} ?[:.|]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SIZE_TOLERANCE = 0.6  # points


@dataclass(frozen=True)
class _BodyStyle:
    """The typography and vocabulary of the body text."""

    font: str
    size: float
    leading: float
    width: float
    words: frozenset[str]


def merge_fragments(fragments: list[Line]) -> list[Line]:
    """Merge the fragments of each line: PDFium splits at superscripts, and may after a section number."""
    lines: list[Line] = []
    for fragment in fragments:
        previous = lines[-1] if lines else fragment
        size = max(previous.size, fragment.size)
        is_same_row = (
            abs(fragment.baseline - previous.baseline) < 0.6 * size and fragment.page == previous.page
        )
        if lines and is_same_row and fragment.size and -size < fragment.left - previous.right < 2.5 * size:
            text = previous.text + " " * (fragment.left - previous.right > 0.7 * size) + fragment.text
            continues_run = previous.font_run_length == len(previous.text) and fragment.font == previous.font
            font_run_length = len(text) if continues_run else previous.font_run_length
            longer = max(previous, fragment, key=lambda line: len(line.text))
            lines[-1] = previous._replace(
                text=text, right=fragment.right, size=longer.size, font_run_length=font_run_length
            )
        elif fragment.text.strip():
            lines.append(fragment)
    return lines


def extract_title(lines: list[Line]) -> str:
    """Return the first run of lines with the largest font size on the first page."""
    first_page_lines = [
        line for line in lines if line.page == lines[0].page and sum(map(str.isalpha, line.text)) > 3
    ]
    max_size = max((line.size for line in first_page_lines), default=0)
    start = next((index for index, line in enumerate(first_page_lines) if line.size == max_size), 0)
    title_lines = []
    for line in first_page_lines[start : start + 4]:
        if line.size < 0.9 * max_size or line.font != first_page_lines[start].font:
            break
        title_lines.append(line.text)
    title = " ".join(title_lines).replace(f"{HYPHEN} ", "-").translate(_LIGATURES)
    return to_single_line(title).rstrip("*∗†⋆ ")


def extract_blocks(lines: list[Line]) -> list[Block]:
    lines = _remove_margin_lines(lines)
    if not lines:
        return []
    body = _detect_body_style(lines)
    blocks: list[Block] = []
    allows_small_font = False  # true in the abstract and references; other small text is captions and notes
    for level, group in _group_lines(lines, body):
        text = _join_lines(group, body, keep_markup=not level)
        if level:
            allows_small_font = bool(ABSTRACT_HEADING.fullmatch(text) or BACK_MATTER.fullmatch(text))
        elif ABSTRACT_HEADING.match(text):
            allows_small_font = True
        elif not _is_prose(
            text, group, body, allows_small_font or not any(block.level for block in blocks[-99:])
        ):
            continue
        if not level and blocks and _continues_paragraph(blocks[-1], text):
            blocks[-1] = Block(_dehyphenate(f"{blocks[-1].text} {text}", body))
        elif text.strip(HYPHEN):
            blocks.append(Block(text, level))
    return [Block(text, block.level) for block in blocks if (text := to_single_line(block.text))]


def _remove_margin_lines(lines: list[Line]) -> list[Line]:
    """Remove page numbers, line numbers, running headers and rotated stamps."""

    def get_position_key(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.baseline / 3)

    page_counts = Counter(key for key, _ in {(get_position_key(line), line.page) for line in lines})
    return [
        line
        for line in lines
        if line.size and page_counts[get_position_key(line)] < 3 and not line.text.strip().isdigit()
    ]


def _detect_body_style(lines: list[Line]) -> _BodyStyle:
    # Use the first pages only: references and appendices can be longer than the main text.
    early_lines = [line for line in lines if line.page < lines[0].page + 6]
    style_counts: Counter[tuple[str, float]] = Counter()
    for line in early_lines:
        style_counts[line.font, line.size] += len(line.text)
    (font, size), _ = style_counts.most_common(1)[0]
    body_lines = [line for line in early_lines if line.size == size]
    gap_counts = Counter(
        round(a.baseline - b.baseline) for a, b in pairwise(body_lines) if a.baseline > b.baseline + 1
    )
    widths = sorted(line.right - line.left for line in body_lines)
    words = frozenset(re.findall(r"[\w-]+", " ".join(line.text for line in lines).lower()))
    leading = max(gap_counts, key=gap_counts.__getitem__, default=size)
    return _BodyStyle(font, size, leading, widths[len(widths) * 2 // 3], words)


def _group_lines(lines: list[Line], body: _BodyStyle) -> Iterator[tuple[int, list[Line]]]:
    """Yield (level, lines) for each heading and paragraph."""
    level, group = _detect_heading_level(lines[0], None, body), [lines[0]]
    for previous, line in pairwise(lines):
        new_level = _detect_heading_level(line, previous, body)
        if level:
            has_same_font = (line.font, line.size) == (previous.font, previous.size)
            has_same_style = has_same_font and line.font_run_length == len(line.text)
            is_prominent = (
                line.font != body.font or line.size > body.size + _SIZE_TOLERANCE or line.text.isupper()
            )
            is_adjacent = 0 < previous.baseline - line.baseline < 1.35 * line.size
            continues_group = (
                has_same_style
                and is_prominent
                and is_adjacent
                and not re.match(r"[\dA-Z]\.", line.text)
                and len(group) < 3
            )
        else:
            continues_group = not new_level and not _starts_paragraph(previous, line, body)
        if not continues_group:
            yield level, group
            level, group = new_level, []
        group.append(line)
    yield level, group


def _detect_heading_level(line: Line, previous: Line | None, body: _BodyStyle) -> int:
    """Return the heading level of `line`, lower for a larger font, or 0 if it is not a heading."""
    text = line.text.strip()
    title = strip_section_number(text)
    if len(text) > 110 or not re.match(r"\w?[^\W\d_]\w|\w-", title) or title.endswith((",", ";")):
        return 0
    if line.size < body.size - (2.5 if title.isupper() else 1.1):
        return 0
    is_numbered = title != text
    is_larger = line.size > body.size + _SIZE_TOLERANCE
    # The number may be in another font than the words.
    is_single_font = line.font_run_length == len(line.text) or (
        is_numbered and line.font_run_length <= len(line.text) - len(title) and is_larger
    )
    is_bold = is_single_font and bool(_BOLD.search(line.font))
    gap = previous.baseline - line.baseline if previous and previous.page == line.page else -1
    has_gap = gap < 0 or gap > 1.2 * body.leading
    is_centred = previous is not None and gap > 0 and line.left - previous.left > 3 * line.size
    is_separated = has_gap and (line.font != body.font or is_centred)
    is_standard = STANDARD_SECTION.fullmatch(title) or (
        classify_heading(title) and title[0].isupper() and len(title) < 35
    )
    if is_standard and not title.endswith((".", ":")):
        is_heading = is_larger or is_bold or title.isupper() or is_separated or (has_gap and is_numbered)
    elif is_numbered and not title[0].islower():
        is_heading = (
            is_larger or (is_single_font and is_separated) or (has_gap and title.isupper() and len(title) > 5)
        )
    else:
        is_heading = is_bold and is_larger and has_gap
    return max(1, round(100 - 2 * line.size) + (not is_bold and not title.isupper())) if is_heading else 0


def _starts_paragraph(previous: Line, line: Line, body: _BodyStyle) -> bool:
    gap = previous.baseline - line.baseline
    if abs(line.size - previous.size) > _SIZE_TOLERANCE or line.page != previous.page or gap < -body.leading:
        return True
    if gap > 1.3 * max(body.leading, 1.2 * line.size) or _CAPTION.match(line.text):
        return True
    is_indented = 0.5 * line.size < line.left - previous.left < 4 * line.size
    follows_short_line = previous.right - previous.left < 0.85 * body.width
    starts_bold = bool(_BOLD.search(line.font)) and line.font != previous.font
    return bool(_SENTENCE_END.search(previous.text)) and (is_indented or follows_short_line or starts_bold)


def _is_prose(text: str, group: list[Line], body: _BodyStyle, allows_small_font: bool) -> bool:
    if abs(group[0].size - body.size) > (2.1 if allows_small_font else _SIZE_TOLERANCE):
        return False
    if _CAPTION.match(text.lstrip("*")):
        return False
    is_wide = any(line.right - line.left > 0.6 * body.width for line in group)
    is_alphabetic = sum(map(str.isalpha, text)) > 0.4 * len(text)
    ends_sentence = bool(_SENTENCE_END.search(text)) or text.endswith("**")
    return (is_wide and is_alphabetic) or (ends_sentence and (is_alphabetic or text.endswith((").", "]."))))


def _continues_paragraph(previous: Block, text: str) -> bool:
    """Return whether `text` continues `previous` after a column break, a page break or a figure."""
    return (
        not previous.level
        and not text.startswith(("**", "•"))
        and not (_SENTENCE_END.search(previous.text[-6:]) or ABSTRACT_HEADING.match(text))
        and len(previous.text) < 20_000
    )


def _join_lines(group: list[Line], body: _BodyStyle, keep_markup: bool) -> str:
    text = " ".join(line.text for line in group)
    first_line = group[0]
    delimiter = "**" if _BOLD.search(first_line.font) else "*" if _ITALIC.search(first_line.font) else ""
    if keep_markup and delimiter and first_line.font != body.font:
        end = 0
        for line in group:
            end += line.font_run_length if line.font == first_line.font else 0
            if line.font != first_line.font or line.font_run_length < len(line.text):
                break
            end += 1
        if 2 < len(run_in_heading := text[:end].strip()) < 120:
            rest = text[len(text[:end].rstrip("([“ ")) :].lstrip()
            text = f"{delimiter}{run_in_heading.rstrip('([“ ')}{delimiter} {rest}"
    return _dehyphenate(text.translate(_LIGATURES), body).strip()


def _dehyphenate(text: str, body: _BodyStyle) -> str:
    """Join words split at a line end. Keep the hyphen if `body.words` has only the hyphenated form."""

    def join_word(match: re.Match[str]) -> str:
        prefix, suffix = match[1].lower(), match[2].lower()
        is_compound = f"{prefix}-{suffix}" in body.words or not match[2][0].islower() or match[1].isupper()
        return f"{match[1]}{'-' * (is_compound and prefix + suffix not in body.words)}{match[2]}"

    return re.sub(rf"\b(\w{{1,40}}){HYPHEN} (\w{{1,40}})", join_word, text)
