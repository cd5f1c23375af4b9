"""A paper's text as headings and paragraphs, and the nesting of its headings.

Converters lose heading levels, miss headings and add spurious ones, so numbering takes precedence over
markup.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple


class Block(NamedTuple):
    text: str  # a heading is plain text; a paragraph is Markdown, on one line
    level: int = 0  # 0 for a paragraph; a smaller level is a higher heading


class Heading(NamedTuple):
    position: int  # index in the list of blocks
    level: int
    title: str  # without its number
    style: str  # numbering style: "1", "I", "A", or "" if unnumbered
    number: tuple[int, ...]


_NUMBER = re.compile(
    r"(?:(?i:appendix|section|chapter|§) ?)?(\d\d?|[IVX]{1,5}|[A-Z])((?:[.-](?:\d\d?|[A-Z]\d?)){0,4})([.:)]?)"
    r" (?:[|–—-] )?(?=\S)"
)
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_BACK_MATTER = r"references?|bibliography|works cited|acknowledge?ments?|appendix|appendices"
BACK_MATTER = re.compile(rf"(?i)(?:{_BACK_MATTER})\W*")
STANDARD_SECTION = re.compile(
    rf"(?i)(?:{_BACK_MATTER}|abstract|introduction|preliminar(?:y|ies)|(?:materials and )?method(?:s|ology)?"
    r"|(?:our|(?:the )?proposed) (?:approach|method|model|framework)s?|approach|experiments?"
    r"|experimental (?:setup|settings?|results)|results(?: and discussion)?|problem (?:formulation|statement)"
    r"|conclu(?:sions?|ding remarks)(?: and [\w ]{1,30})?|(?:ethics|impact|reproducibility) statement)\W*"
)
_CLOSING_SECTION = re.compile(r"(?i)(?:discussion|limitations?|future work|broader impacts?)\W*")
_CITATION = re.compile(r"\[(?:\d|@)|[ (](?:19|20)\d\d[a-z]?[);,\]]|et al\b|\\cite")
_MAX_INTRODUCTION_LENGTH = 400


def strip_section_number(heading: str) -> str:
    match = _NUMBER.match(heading)
    return heading[match.end() :] if match else heading


def parse_headings(blocks: Sequence[Block]) -> list[Heading]:
    heading_blocks = [
        (index, block, _NUMBER.match(block.text)) for index, block in enumerate(blocks) if block.level
    ]
    labels = {match[1] for _, _, match in heading_blocks if match}
    outline, in_back_matter = [], False
    for index, block, match in heading_blocks:
        # "A Study of…" has no number, unless appendices have begun or a "B" follows.
        if not match or (match[0] == "A " and "B" not in labels and not in_back_matter):
            outline.append(Heading(index, block.level, block.text, "", ()))
        else:
            style, number = _parse_number(match, "II" in labels)
            outline.append(Heading(index, block.level, block.text[match.end() :], style, number))
        in_back_matter = in_back_matter or bool(BACK_MATTER.fullmatch(outline[-1].title))
    return outline


def count_subsections(blocks: Sequence[Block], outline: Sequence[Heading], index: int, is_flat: bool) -> int:
    """Count the headings nested under `outline[index]`. If `is_flat`, heading levels are unreliable."""
    section, following = outline[index], outline[index + 1 : index + 200]
    if section.style and is_flat and (offset := _find_next_section_offset(section, following)) is not None:
        return offset
    nested_count = len(list(takewhile(lambda heading: _is_subsection(section, heading), following)))
    if is_flat and not nested_count and not section.style:
        return _count_citing_sections(blocks, section, following)
    return nested_count


def count_citations(blocks: Sequence[Block]) -> int:
    return sum(len(_CITATION.findall(block.text)) for block in blocks)


def count_characters(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) for block in blocks if not block.level)


def _parse_number(match: re.Match[str], has_roman: bool) -> tuple[str, tuple[int, ...]]:
    first = match[1]
    rest = [int(p) if p.isdigit() else ord(p) - 64 for p in re.findall(r"\d+|[A-Z]", match[2])]
    if match[3] == ")":
        return "", ()  # a list item
    if first.isdigit():
        return "1", (int(first), *rest)
    if first in _ROMAN and (has_roman or len(first) > 1):
        return "I", (_ROMAN.index(first) + 1, *rest)
    return "A", (ord(first[0]) - 64, *rest)


def _find_next_section_offset(section: Heading, following: Sequence[Heading]) -> int | None:
    """Return the index in `following` of the next section: all headings between 2 and 3 belong to 2."""
    depth = len(section.number)
    for offset, heading in enumerate(following):
        if heading.style == section.style and heading.number[:depth] > section.number:
            if heading.number[0] <= section.number[0] + 2:
                return offset
        elif BACK_MATTER.fullmatch(heading.title) or (section.style, heading.style) == ("A", "I"):
            return None
        elif not heading.style and STANDARD_SECTION.fullmatch(heading.title):
            return offset
    return None


def _is_subsection(section: Heading, heading: Heading) -> bool:
    if section.style and heading.style == section.style:
        depth = len(section.number)
        if len(heading.number) > depth and heading.number[:depth] == section.number:
            return True
    if (section.style, heading.style) == ("I", "A") and heading.level >= section.level:
        return True
    return heading.level > section.level and not BACK_MATTER.fullmatch(heading.title)


def _count_citing_sections(blocks: Sequence[Block], section: Heading, following: Sequence[Heading]) -> int:
    """Count the citation-dense sections after `section`, for an outline without levels or numbers."""
    boundaries = [*(heading.position for heading in following), len(blocks)]
    if count_characters(blocks[section.position : boundaries[0]]) > _MAX_INTRODUCTION_LENGTH:
        return 0
    for index, heading in enumerate(following):
        body = blocks[heading.position : boundaries[index + 1]]
        is_standard = STANDARD_SECTION.fullmatch(heading.title) or _CLOSING_SECTION.fullmatch(heading.title)
        if is_standard or count_citations(body) < max(2, count_characters(body) / 400):
            return index
    return len(following)
