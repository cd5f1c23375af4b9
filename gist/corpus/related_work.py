"""Detection of a paper's Related Work section (App. B.1), shared by all formats."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from gist.corpus.outline import (
    BACK_MATTER,
    Block,
    Heading,
    count_characters,
    count_citations,
    count_subsections,
    parse_headings,
    strip_section_number,
)


class HeadingMatch(IntEnum):
    """The confidence that a heading introduces a review of related work."""

    NONE = 0
    BACKGROUND = 1  # often definitions: a fallback, and only as a top-level section with citations
    LIKELY = 2  # accepted only with citations
    CERTAIN = 3


_QUALIFIER = (
    r"(?:(?:an?|the|some|other|more|further|additional|extended|expanded|detailed|brief|short|full|closely"
    r"|most|prior|complementary|complete|comprehensive|supplementa(?:ry|l)|recent|related|relevant|technical"
    r"|theoretical|research) ){0,3}"
)
_PREFIX = (
    r"(?:(?:relation|relationship|connection|link)s? (?:to|with) |[\w ]{1,20} in (?:the )?context of "
    r"|(?:review|overview|survey|summary|discussion|extension|detail|more)s? (?:of|on|about) )?"
)
_SUFFIX = r"(?: (?:on|in|for|about|of|regarding|continued|review|discussion|details)\b.*)?"
_HEADING_PATTERNS = {
    heading_match: re.compile(f"{_QUALIFIER}{_PREFIX}{_QUALIFIER}(?:{pattern}){_SUFFIX}")
    for heading_match, pattern in {
        HeadingMatch.CERTAIN: r"(?:related|prior|previous|relevant|earlier|past) ?"
        r"(?:works?|literatures?|research(?:es)?)"
        r"|related (?:stud(?:y|ies)|papers|efforts)|(?:prior|previous) arts?",
        HeadingMatch.LIKELY: r"literature(?: (?:review|survey|overview|study)s?)?|state of (?:the )?art$"
        r"|(?:related|prior|previous|existing) (?:works?|literature|research|studies|approaches|methods)"
        r"|comparisons? (?:to|with) related works?|related \w+ (?:works?|approaches|methods)",
        HeadingMatch.BACKGROUND: r"backgrounds?(?: (?:knowledge|information|material|works?))?",
    }.items()
}
_TITLE_SEPARATOR = re.compile(r" and |[&:,;/(–—]| - ")
_EMPHASIZED_RUN_IN = re.compile(r"(\*\*?)([^*]{2,90})\1[ .:—–-]*")
_PUNCTUATED_RUN_IN = re.compile(r"()((?:[\d.]{1,6} )?[A-Z][A-Za-z]+(?: [A-Za-z&]+){0,4}) ?[.:—] ?(?=[A-Z])")
_UNPUNCTUATED_RUN_IN = re.compile(r"()((?:[\d.]{1,6} )?(?:Related [Ww]orks?|RELATED WORKS?)) (?=[A-Z])")
_CONTRIBUTIONS_START = re.compile(
    r"(?i)(?:the )?(?:rest|remainder) of (?:the|this)|(?:this|the) (?:paper|article) is (?:organi|structured)"
    r"|(?:in summary, )?(?:our|the) (?:main |key )?contributions"
)
_CAPTION = re.compile(r"\W{0,3}(?i:figure|fig\.|table|algorithm|listing) ?[A-Z]?[\dIVX]{1,4}\** ?(?:[:.|]|$)")
_STUB_LENGTH = 500  # a shorter section may be only a reference to an appendix
_MIN_CITATIONS = 3
_MAX_CANDIDATES = 50


class Section(NamedTuple):
    heading_match: HeadingMatch
    depth: int  # 0 for a top-level section, 1 for a subsection, 2 for a run-in paragraph
    in_appendix: bool
    start: int  # block index of its heading or first paragraph
    title: str
    body: list[Block]


def find_related_work(blocks: Sequence[Block], is_flat: bool) -> Section | None:
    """Return the best candidate, ranked by heading match, main text before appendix, depth and position."""
    outline = parse_headings(blocks)
    back_matter_start = next(
        (h.position for h in outline if BACK_MATTER.fullmatch(h.title) and h.position > 5), len(blocks)
    )
    candidates = [
        *islice(_iter_headed_sections(blocks, outline, is_flat, back_matter_start), _MAX_CANDIDATES),
        *islice(_iter_run_in_sections(blocks, back_matter_start), _MAX_CANDIDATES),
    ]
    ranked = sorted(
        filter(_is_valid_candidate, candidates),
        key=lambda s: (-s.heading_match, s.in_appendix, s.depth, s.start),
    )
    if not ranked:
        return None
    if count_characters(ranked[0].body) >= _STUB_LENGTH:
        return ranked[0]
    equal_matches = (s for s in ranked if s.heading_match == ranked[0].heading_match)
    return max(equal_matches, key=lambda section: count_characters(section.body))


def section_to_markdown(section: Section) -> str:
    """Render `section` with subsections at ### and deeper, bold run-in headings and no captions."""
    outline = {heading.position: heading for heading in parse_headings(section.body)}
    ranks = {index: (len(h.number) or 9, h.level) for index, h in outline.items()}
    parts: list[str] = []
    ancestor_ranks: list[tuple[int, int]] = []
    for index, block in enumerate(section.body):
        if _CAPTION.match(block.text):
            continue
        if block.level:
            ancestor_ranks = [*(rank for rank in ancestor_ranks if rank < ranks[index]), ranks[index]]
            parts.append(f"{'#' * min(len(ancestor_ranks) + 2, 6)} {outline[index].title}")
        elif parts and block.text[0].islower() and _ends_mid_sentence(parts[-1]):
            parts[-1] += f" {block.text}"  # a figure or a page break split the paragraph
        else:
            parts.append(block.text)
    while parts and parts[-1].startswith("###"):
        parts.pop()
    return "\n\n".join(parts)


def classify_heading(title: str) -> HeadingMatch:
    if len(title) > 120:
        return HeadingMatch.NONE
    # Ignore digits: converters append footnote markers and line numbers to headings.
    parts = [" ".join(re.findall(r"[^\W\d_]+", part)) for part in _TITLE_SEPARATOR.split(title.lower())]
    matches = (match for match, pattern in _HEADING_PATTERNS.items() if any(map(pattern.fullmatch, parts)))
    return max(matches, default=HeadingMatch.NONE)


def _ends_mid_sentence(part: str) -> bool:
    return not part.startswith("###") and (part[-1].isalnum() or part[-1] == ",")


def _iter_headed_sections(
    blocks: Sequence[Block], outline: list[Heading], is_flat: bool, back_matter_start: int
) -> Iterator[Section]:
    top_level = min((heading.level for heading in outline), default=0)
    has_roman = any(heading.style == "I" for heading in outline)
    is_numbered = sum(bool(heading.style) for heading in outline) > len(outline) / 3
    for index, heading in enumerate(outline):
        if not (heading_match := classify_heading(heading.title)):
            continue
        next_index = index + 1 + count_subsections(blocks, outline, index, is_flat)
        end = outline[next_index].position if next_index < len(outline) else len(blocks)
        if heading.style:
            is_nested = len(heading.number) > 1 or (
                has_roman and heading.style == "A" and heading.position < back_matter_start
            )
        else:
            is_nested = heading.level > top_level or (is_flat and is_numbered)
        body = list(blocks[heading.position + 1 : end])
        in_appendix = heading.position > back_matter_start
        yield Section(heading_match, int(is_nested), in_appendix, heading.position, heading.title, body)


def _iter_run_in_sections(blocks: Sequence[Block], back_matter_start: int) -> Iterator[Section]:
    for index, block in enumerate(blocks):
        if block.level or not (run_in_heading := _match_run_in_heading(block.text)):
            continue
        title, rest = strip_section_number(run_in_heading[2]), block.text[run_in_heading.end() :]
        # "Prior work" in italics or before a colon may be the subject of a sentence.
        if classify_heading(title) != HeadingMatch.CERTAIN or rest[:1].islower():
            continue
        body = [Block(rest)] if rest else []
        for next_block in blocks[index + 1 : index + 40]:
            if (
                next_block.level
                or _CONTRIBUTIONS_START.match(next_block.text)
                or (body and _starts_sibling_section(next_block, run_in_heading, bool(rest)))
            ):
                break
            body.append(next_block)
        yield Section(HeadingMatch.CERTAIN, 2, index > back_matter_start, index, title, body)


def _match_run_in_heading(text: str) -> re.Match[str] | None:
    return (
        _EMPHASIZED_RUN_IN.match(text) or _UNPUNCTUATED_RUN_IN.match(text) or _PUNCTUATED_RUN_IN.match(text)
    )


def _starts_sibling_section(block: Block, run_in_heading: re.Match[str], has_inline_text: bool) -> bool:
    """Return whether `block` starts with a run-in heading in the same style as `run_in_heading`."""
    other = _match_run_in_heading(block.text)
    if not other or other[1] != run_in_heading[1] or other[2].endswith(" al"):
        return False
    return has_inline_text or other.end() == len(block.text)


def _is_valid_candidate(section: Section) -> bool:
    if not count_characters(section.body):
        return False
    if section.heading_match == HeadingMatch.CERTAIN:
        return True
    if section.heading_match == HeadingMatch.BACKGROUND and (section.depth or section.in_appendix):
        return False
    citation_count = count_citations(section.body)
    if section.depth:
        return citation_count >= max(_MIN_CITATIONS, count_characters(section.body) / 400)
    return citation_count >= _MIN_CITATIONS or "review" in section.title.lower()
