"""XML: GROBID's TEI, and Atom responses of the arXiv query API."""

from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from gist.corpus import limits
from gist.corpus.dates import try_set_date
from gist.corpus.document import Document, document_to_record
from gist.corpus.fields import fields_to_record
from gist.corpus.formats.latex import decode_accents
from gist.corpus.outline import Block
from gist.corpus.source import Source
from gist.corpus.values import ImportIssue, Origin, Record
from gist.errors import GistError
from gist.text.cleaning import to_single_line

type Element = etree._Element


@dataclass(frozen=True)
class Feed:
    total: int  # result count over all pages
    entries: list[Record | ImportIssue]
    error: str = ""


def read_xml(source: Source) -> Iterator[Record | ImportIssue]:
    root = parse_xml(source.read_bytes(limits.MAX_DOCUMENT_BYTES))
    tag = root.tag.rpartition("}")[2]
    if tag == "TEI":
        yield document_to_record(parse_tei(root), source)
    elif tag == "feed":
        feed = read_feed(root, source)
        if feed.error:
            raise GistError(f"The file is an arXiv error response: {feed.error}.")
        yield from feed.entries
    else:
        raise GistError(f"Unsupported XML root element <{tag[:40]}>. GIST reads TEI and Atom.")


def parse_xml(data: bytes) -> Element:
    limits.check_count(data.count(b"<"), limits.MAX_DOCUMENT_TAGS, "tags")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise GistError(f"The file is not well-formed XML ({to_single_line(error.msg)}).") from None
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def read_feed(root: Element, source: Source) -> Feed:
    entries = root.findall("{*}entry")
    if entries and "/api/errors" in _find_text(entries[0], "id"):
        return Feed(0, [], _find_text(entries[0], "summary") or "no reason given")
    total = _find_text(root, "totalResults")
    records = [source.build_record(entry.sourceline, _convert_entry, entry) for entry in entries]
    return Feed(int(total) if total.isdecimal() and len(total) < 10 else len(entries), records)


def parse_tei(root: Element) -> Document:
    header = root.find("{*}teiHeader")
    header = root.makeelement("none") if header is None else header
    author_elements = header.iterfind(".//{*}sourceDesc//{*}author/{*}persName")
    metadata = fields_to_record(
        {
            "title": _find_text(header, "fileDesc/titleStmt/title")[: limits.MAX_TITLE_LENGTH],
            "abstract": " ".join(map(_get_text, header.iterfind(".//{*}abstract//{*}p")))
            or _find_text(header, "/abstract"),
            "authors": [
                " ".join(map(_get_text, name.iter("{*}forename", "{*}surname"))) for name in author_elements
            ],
            "doi": _find_text(header, "/idno[@type='DOI']"),
            "arxiv": _find_text(header, "/idno[@type='arXiv']"),
        }
    )
    if (date := header.find(".//{*}date[@when]")) is not None:
        try_set_date(metadata, date.get("when"))
    blocks = [block for body in root.iterfind("{*}text/{*}body") for block in _iter_blocks(body, 0)]
    is_flat = all(block.level <= 1 for block in blocks)
    blocks.append(Block("References", 1))
    for division in root.iterfind("{*}text/{*}back/{*}div"):
        blocks += _iter_blocks(division, 0)
    years = (date.get("when")[:4] for date in root.iterfind(".//{*}listBibl//{*}date[@when]"))
    return Document(Origin.TEI, blocks, is_flat, metadata, references=" ".join(years))


def _iter_blocks(parent: Element, level: int) -> Iterator[Block]:
    for element in parent:
        tag = element.tag.rpartition("}")[2]
        if tag in ("div", "list"):
            yield from _iter_blocks(element, level + 1)
        elif tag == "head" and (text := _get_text(element)):
            yield Block(f"{element.get('n', '')} {text}".strip(), max(level, 1))
        elif tag in ("p", "item") and (text := _get_text(element)):
            yield Block(text)


def _convert_entry(entry: Element) -> Record:
    record = fields_to_record(
        {
            "id": _find_text(entry, "id"),
            "title": decode_accents(_find_text(entry, "title")),
            "abstract": decode_accents(_find_text(entry, "summary")),
            "date": _find_text(entry, "published") or _find_text(entry, "updated"),
            "authors": [_get_text(name) for name in entry.iterfind("{*}author/{*}name")],
            "doi": _find_text(entry, "doi"),
        }
    )
    record.url = f"https://arxiv.org/abs/{record.arxiv}" if record.arxiv else None
    return record


def _find_text(parent: Element, path: str) -> str:
    """Return the text at `path` in any namespace; a leading slash matches at any depth."""
    element = parent.find("./" + "/".join(step and f"{{*}}{step}" for step in path.split("/")))
    return "" if element is None else _get_text(element)


def _get_text(element: Element) -> str:
    for sentence in element.iter("{*}s"):  # GROBID omits the spaces between <s> elements
        sentence.tail = sentence.tail or " "
    return to_single_line("".join(element.itertext()))
