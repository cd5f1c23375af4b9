"""Markdown outlines: headings and nested list items are concepts, and block quotes are ignored."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gist.errors import GistError
from gist.files.decoding import decode_text
from gist.interchange.export_data import ExportData
from gist.interchange.taxonomy_builder import MAX_DEPTH, TaxonomyBuilder
from gist.taxonomy.model import Concept, Taxonomy, parse_generated_fields
from gist.taxonomy.names import derive_concept_id
from gist.text.cleaning import to_single_line

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|!~$]")
_ID_COMMENT = re.compile(r"<!-- id: ([\w-]+)(?:; synonyms: (.*?))? -->")
_GENERATED_COMMENT = re.compile(r"<!-- generated: ([a-z, ]+) -->")
_UNSAFE_IN_COMMENT = re.compile(r"[%,<>&]|(?<=-)-")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_LIST_RANK = 10  # list items nest under headings of every level


def read_file(path: Path) -> TaxonomyBuilder:
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), decode_text(path.read_bytes()))
    # The parser drops content deeper than maxNesting; each list level counts as two.
    tokens = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 10}).parse(text)
    builder = TaxonomyBuilder(path.stem)
    ancestor_stack: list[tuple[int, str]] = []  # rank, key
    quote_depth = 0
    for index, token in enumerate(tokens):
        quote_depth += token.nesting if token.tag == "blockquote" else 0
        line = token.map[0] + 1 if token.map else 0
        if token.type == "code_block" and token.content.lstrip().startswith(("- ", "* ", "+ ")):
            raise GistError(
                f"line {line} is indented too far to be a list item. Indent by two spaces per level."
            )
        if quote_depth or token.type != "inline":
            continue
        rank = _get_nesting_rank(tokens[index - 1], tokens[max(index - 2, 0)])
        if rank is None or not (concept := _parse_concept(token, f"on line {line}")).label.strip():
            continue
        if (existing := builder.concepts.get(concept.id)) and existing.label != to_single_line(concept.label):
            concept = replace(concept, id=f"on line {line}", synonyms=())  # a copied line with a new label
        if concept.id not in builder.concepts:
            builder.add_concept(concept)
        while ancestor_stack and ancestor_stack[-1][0] >= rank:
            ancestor_stack.pop()
        if ancestor_stack:
            builder.add_edge(ancestor_stack[-1][1], concept.id, f"line {line}")
        ancestor_stack.append((rank, concept.id))
    if not builder.concepts:
        raise GistError("the file has no headings or list items. Start each concept's line with # or -.")
    return builder


def write_markdown(export_data: ExportData) -> bytes:
    taxonomy = export_data.taxonomy
    root = taxonomy.concepts[taxonomy.root]
    root_comment = _format_comment(taxonomy, root) if root.synonyms else ""
    lines = [f"# {escape_markdown(export_data.title)}{root_comment}", "", f"{export_data.caption}.", ""]
    seen = set()
    for depth, parent, key in taxonomy.outline():
        if parent is None:
            continue
        concept, indent = taxonomy.concepts[key], "  " * (depth - 1)
        definition = f": {escape_markdown(concept.definition)}" if concept.definition else ""
        comment = _format_comment(taxonomy, concept)
        lines.append(f"{indent}- **{escape_markdown(concept.label)}**{definition}{comment}")
        if concept.generated_fields:
            lines[-1] += f" <!-- generated: {', '.join(concept.generated_fields)} -->"
            lines.append(f"{indent}  > {concept.generation_note}")
        for paper in export_data.get_papers(key) if key not in seen else ():
            title = escape_markdown(paper.title)
            if url := export_data.get_paper_url(paper.id):
                title = f"[{title}]({quote(url, safe=':/?#@&=+,;%')})"
            lines.append(f"{indent}  > - {title} ({paper.formatted_year})")
        seen.add(key)
    return "\n".join([*lines, ""]).encode()


def escape_markdown(text: str) -> str:
    """Return Markdown that renders `text` literally, on one line."""
    return _MARKUP.sub(r"\\\g<0>", to_single_line(text))


def _format_comment(taxonomy: Taxonomy, concept: Concept) -> str:
    """Return an HTML comment with the id and the synonyms, or "" if the label implies them."""
    escaped = (
        _UNSAFE_IN_COMMENT.sub(lambda m: f"%{ord(m[0]):02X}", to_single_line(s)) for s in concept.synonyms
    )
    if synonyms := ", ".join(escaped):
        return f" <!-- id: {concept.id}; synonyms: {synonyms} -->"
    is_implied = concept.id == derive_concept_id(concept.label) and len(taxonomy.parents[concept.id]) == 1
    return "" if is_implied else f" <!-- id: {concept.id} -->"


def _get_nesting_rank(opening: Token, container: Token) -> int | None:
    """Return the rank of the text that `opening` starts, or None for a paragraph that starts no list item."""
    if opening.type == "heading_open":
        return _LIST_RANK + opening.level - 1 if opening.level else int(opening.tag[1])
    return _LIST_RANK + container.level if container.type == "list_item_open" else None


def _parse_concept(inline: Token, key: str) -> Concept:
    """Parse a heading or a list item. In `**label**: definition`, only the bold part is the label."""
    parts = [part for part in inline.children or [] if part.type != "text" or part.content]
    kinds = [part.type for part in parts]
    label, definition = _to_plain_text(parts), ""
    if kinds[:1] == ["strong_open"]:
        end = kinds.index("strong_close")
        bold, rest = _to_plain_text(parts[:end]), _to_plain_text(parts[end:]).strip()
        if rest.startswith((":", "-", "–", "—")):
            label, definition = bold, rest[1:]
        elif rest and bold.endswith(":"):
            label, definition = bold[:-1], rest
    html = "".join(part.content for part in parts if part.type == "html_inline")
    id_comment = _ID_COMMENT.search(html)
    fields = parse_generated_fields(",".join(_GENERATED_COMMENT.findall(html)).split(","))
    synonyms = tuple(map(unquote, id_comment[2].split(","))) if id_comment and id_comment[2] else ()
    return Concept(id_comment[1] if id_comment else key, label, synonyms, definition, generated_fields=fields)


def _to_plain_text(parts: list[Token]) -> str:
    text_parts = (part for part in parts if part.type in ("text", "code_inline") or part.tag == "br")
    return "".join(" " if part.tag == "br" else part.content for part in text_parts)
