"""Markdown, written by hand or by a converter such as Docling, MinerU, Nougat or pandoc."""

import re
from collections import Counter
from collections.abc import Iterator

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from gist.corpus import limits
from gist.corpus.document import ABSTRACT_HEADING, Document, document_to_record, to_plain_text
from gist.corpus.fields import fields_to_record, select_fields
from gist.corpus.outline import STANDARD_SECTION, Block, strip_section_number
from gist.corpus.related_work import classify_heading
from gist.corpus.source import Source
from gist.corpus.values import Origin, Record
from gist.errors import GistError
from gist.text.cleaning import to_single_line

# Converters indent prose inconsistently, so indented code blocks are disabled.
_PARSER = MarkdownIt("commonmark").enable("table").disable("code")
_FRONT_MATTER = re.compile(r"\s{0,9}---[ \t]*\n([\w\"'#].{0,20000}?)\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+]{1,10};base64,[\w+/=]*")
_ATTRIBUTES = re.compile(r" ?\{[#.-][^{}]{0,200}\}")
_MATH = re.compile(r"\\\(([^\n]{1,300}?)\\\)|\$`([^`\n]{1,300})`\$")
_INLINE_MARKUP = {"strong": "**", "em": "*", "br": "\n"}  # by token tag
_NON_PROSE_PREFIXES = ("$$", ":::", "\\begin{", "\\[")
_MIN_MARKED_HEADINGS = 3


def read_markdown(source: Source) -> Iterator[Record]:
    yield document_to_record(parse_markdown(source.read_text(limits.MAX_DOCUMENT_BYTES)), source)


def parse_markdown(text: str) -> Document:
    if "\0" in text:
        raise GistError("The content is not text: it contains NUL characters.")
    text = _EMBEDDED_IMAGE.sub("", text).replace("#\xa0", "# ")
    limits.check_count(len(text), limits.MAX_MARKDOWN_LENGTH, "characters")
    limits.check_count(
        sum(map(text.count, "[*_`<>|\n")), limits.MAX_MARKDOWN_DELIMITERS, "lines and Markdown marks"
    )
    metadata = Record()
    if front_matter := _FRONT_MATTER.match(text):
        metadata, text = _parse_front_matter(front_matter[1]), text[front_matter.end() :]
    blocks = list(_iter_blocks(_MATH.sub(lambda match: f"${match[1] or match[2]}$", text)))
    # In plain text, a prompt or a table rule can parse as a heading.
    heading_titles = [strip_section_number(block.text) for block in blocks if block.level]
    has_standard_section = any(map(_is_standard_section, heading_titles))
    lacks_markup = len(heading_titles) < _MIN_MARKED_HEADINGS or not has_standard_section
    blocks = [part for block in blocks for part in _split_at_plain_headings(block, lacks_markup)]
    title = _pop_title(blocks, metadata.title)
    metadata.title = metadata.title or title
    level_counts = Counter(block.level for block in blocks if block.level)
    is_flat = max(level_counts.values(), default=0) >= 0.85 * level_counts.total()
    header_text = "\n".join(to_plain_text(block.text) for block in blocks[:15] if len(block.text) < 300)
    return Document(Origin.MARKDOWN, blocks, is_flat, metadata, header_text)


def _parse_front_matter(text: str) -> Record:
    try:
        values = yaml.load(text, yaml.BaseLoader)  # yields only strings, lists and mappings
    except (yaml.YAMLError, RecursionError) as error:
        error_mark = getattr(error, "problem_mark", None)
        location = f" at line {error_mark.line + 2}" if error_mark else ""
        raise GistError(
            f"The front matter is not valid YAML{location}. Quote values that contain a colon."
        ) from None
    return fields_to_record(select_fields(values)) if isinstance(values, dict) else Record()


def _iter_blocks(text: str) -> Iterator[Block]:
    tokens = _PARSER.parse(text)
    for index, token in enumerate(tokens):
        if token.type != "inline":
            continue
        opening_token = tokens[index - 1]
        content = _ATTRIBUTES.sub("", "".join(map(_render_inline, token.children or [])))
        if opening_token.type == "heading_open" and (title := to_single_line(to_plain_text(content))):
            yield Block(title, int(opening_token.tag[1]))
        elif (
            opening_token.type == "paragraph_open"
            and content.strip(" \n\\•")
            and not token.content.startswith(_NON_PROSE_PREFIXES)
        ):
            is_list_item = index > 1 and tokens[index - 2].type == "list_item_open"
            number = tokens[index - 2].info if is_list_item else ""
            content = re.sub(r"(?<!\*)(\*\*?) \1(?!\*)", " ", content).lstrip("•\n ")
            yield Block(f"{number}. {content}" if number else f"- {content}" if is_list_item else content)


def _render_inline(token: Token) -> str:
    return token.content if token.type in ("text", "code_inline") else _INLINE_MARKUP.get(token.tag, "")


def _split_at_plain_headings(block: Block, lacks_markup: bool) -> Iterator[Block]:
    """Split `block` at the lines that are headings without markup: bold, upper-case or numbered."""
    if block.level:
        yield block
        return
    lines = block.text.split("\n")
    start = 0
    for index, line in enumerate(lines):
        if _is_heading(line.strip(), lacks_markup, is_standalone=len(lines) == 1):
            if preceding_text := to_single_line(" ".join(lines[start:index])):
                yield Block(preceding_text)
            yield Block(to_single_line(to_plain_text(line)), 2)
            start = index + 1
    if rest := to_single_line(" ".join(lines[start:])):
        yield Block(rest)


def _is_heading(line: str, lacks_markup: bool, is_standalone: bool) -> bool:
    if len(line) > 90 or not (lacks_markup or is_standalone):
        return False
    text = to_plain_text(line)
    title, is_bold = strip_section_number(text), line == f"**{text}**"
    if not title[:1].isupper() or title.endswith((".", ",", ";", ":")):
        return False
    is_numbered = title != text and not text.startswith("A ")
    if _is_standard_section(title):
        return is_numbered or lacks_markup
    if is_numbered:
        # Inside a paragraph, only title case distinguishes a heading from a footnote or a numbered line.
        is_title_case = all(word[0].isupper() for word in title.split() if len(word) > 4)
        is_prominent = is_standalone or (is_title_case and not re.search(r"[,(=←]|\. | \d|\d\.\d", title))
        return (is_bold and text[1:2] != ")") or (lacks_markup and is_prominent and len(title) > 4)
    return lacks_markup and is_standalone and is_bold


def _is_standard_section(title: str) -> bool:
    return bool(STANDARD_SECTION.fullmatch(title) or (classify_heading(title) and len(title.split()) <= 4))


def _pop_title(blocks: list[Block], metadata_title: str) -> str:
    """Remove and return the title: the first heading, unless it is a section's, or else the first line."""
    first_heading_index = next((index for index, block in enumerate(blocks[:10]) if block.level), None)
    if first_heading_index is not None:
        text = blocks[first_heading_index].text
        name = strip_section_number(text)
        if not (
            _is_standard_section(name) or ABSTRACT_HEADING.fullmatch(name) or re.match(r"[1I]\.? ", text)
        ):
            return blocks.pop(first_heading_index).text
    if not metadata_title and len(blocks) > 1 and not blocks[0].level and len(blocks[0].text) < 250:
        return to_plain_text(blocks.pop(0).text)
    return ""
