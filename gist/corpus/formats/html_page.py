"""HTML: LaTeXML output, as on arXiv and ar5iv, and any page with heading tags."""

import re
from collections.abc import Iterator

from lxml import etree, html

from gist.corpus import limits
from gist.corpus.dates import try_set_date
from gist.corpus.document import Document, document_to_record
from gist.corpus.fields import fields_to_record
from gist.corpus.outline import STANDARD_SECTION, Block, strip_section_number
from gist.corpus.related_work import classify_heading
from gist.corpus.source import Source
from gist.corpus.values import Origin, Record
from gist.errors import GistError
from gist.text.cleaning import to_single_line

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_EXCLUDED_TAGS = {"script", "style", "nav", "button", "figure", "table", "svg", "footer", "form", "pre"}
_EXCLUDED_CLASSES = {
    *("ltx_note", "ltx_ERROR", "ltx_figure", "ltx_table", "ltx_tabular", "ltx_equation", "ltx_equationgroup"),
    *("ltx_listing", "ltx_picture", "ltx_tag_item", "ltx_authors", "ltx_TOC", "ltx_page_footer", "sr-only"),
    *("ltx_title_theorem", "ltx_title_proof", "ltx_title_document", "ltx_biblist", "package-alerts"),
}
_LINE_BREAK = "\u2028"
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[.'’-]){0,30}(?: (?:[^\W\d_]|[.'’-]){1,30}){1,3}")
_AFFILIATION = re.compile(
    r"(?i)universit|institut|research|school|department|college|\b(?:labs?|inc|ai|of)\b"
)


def read_html(source: Source) -> Iterator[Record]:
    yield document_to_record(parse_html(source.read_text(limits.MAX_DOCUMENT_BYTES)), source)


def parse_html(text: str) -> Document:
    limits.check_count(text.count("<"), limits.MAX_DOCUMENT_TAGS, "tags")
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        root = html.document_fromstring(text.encode(), parser=parser)
    except etree.LxmlError:
        raise GistError("The file is not an HTML page.") from None
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        raise GistError("The HTML is damaged, or nested over 256 levels deep.")
    if any(re.search(r"(?i)fatal error", error.text_content()) for error in root.find_class("ltx_ERROR")):
        raise GistError("The page reports a fatal LaTeXML conversion error. Import the PDF instead.")
    # arXiv also uses this class for its banners and footer.
    article = max(
        root.find_class("ltx_document")[:9],
        key=lambda part: len(part.findall(".//p")) + 99 * (part.tag == "article"),
        default=None,
    )
    metadata, blocks = _extract_metadata(root), list(_iter_blocks(root if article is None else article))
    titles = [strip_section_number(block.text) for block in blocks if block.level]
    has_paper_section = any(STANDARD_SECTION.fullmatch(t) or classify_heading(t) for t in titles)
    if article is None and not metadata.abstract and not has_paper_section:
        raise GistError("The page has no abstract and none of a paper's sections.")
    header_elements = root.xpath("//*[@id='watermark-tr']") + root.find_class("ltx_dates")
    return Document(
        Origin.HTML,
        [block for block in blocks if not (block.level and block.text == metadata.title)],
        is_flat=False,
        metadata=metadata,
        header_text="\n".join(
            to_single_line(element.text_content()).strip("()") for element in header_elements
        ),
        references=" ".join(element.text_content() for element in root.find_class("ltx_biblist")),
    )


def _extract_metadata(root: html.HtmlElement) -> Record:
    def get_meta(*names: str) -> list[str]:
        query = "//meta[@name=$name or @property=$name]/@content"
        return [str(value) for name in names for value in root.xpath(query, name=name)] or [""]

    headings = [*root.find_class("ltx_title_document"), *root.iter("h1")][:1]
    titles = [
        *get_meta("citation_title"),
        *(_render_text(h, keep_markup=False) for h in headings),
        root.findtext(".//title") or "",
    ]
    # A title that starts with a logo image begins with a colon; <title> may have the complete text.
    valid_titles = [title for title in titles if title.strip()[:1] not in ("", ":")] or [max(titles, key=len)]
    title = re.sub(r"^(?:\[[\w./-]{9,25}\] )?[\s:]*", "", valid_titles[0], count=1)
    abstract = next(iter(root.find_class("ltx_abstract")), ())
    paragraphs = [block.text for block in _iter_blocks(abstract, keep_markup=False) if not block.level]
    values = {
        "title": title[: limits.MAX_TITLE_LENGTH],
        "abstract": " ".join(paragraphs) or get_meta("citation_abstract")[0],
        "authors": [name for name in get_meta("citation_author") if name] or _extract_authors(root),
        "doi": get_meta("citation_doi")[0],
        "arxiv": " ".join(
            [*get_meta("citation_arxiv_id", "og:url"), *(f"arxiv.org{b}" for b in root.xpath("//base/@href"))]
        ).strip(),
    }
    record = fields_to_record(values)
    try_set_date(record, get_meta("citation_date", "citation_publication_date")[0])
    return record


def _extract_authors(root: html.HtmlElement) -> list[str]:
    """Extract names from the first line of each author block; LaTeXML does not separate affiliations."""
    names = []
    for person in root.find_class("ltx_personname")[:200]:
        for block in re.split(r"&|\\A(?:nd|ND)", _render_text(person, keep_markup=False, is_byline=True)):
            first_line = block.strip(f", \n{_LINE_BREAK}").partition(_LINE_BREAK)[0]
            names += [name.strip() for name in re.split(r"[,*∗†‡\u2002-\u2005]|\xa0\xa0| and ", first_line)]
    distinct_names = dict.fromkeys(map(to_single_line, names))
    return [name for name in distinct_names if _NAME.fullmatch(name) and not _AFFILIATION.search(name)]


def _iter_blocks(parent: html.HtmlElement, keep_markup: bool = True) -> Iterator[Block]:
    for element in parent:
        classes = element.get("class", "").split()
        if _is_excluded(element, classes):
            continue
        is_item = element.tag == "li" and element.find(".//p") is None
        if level := _LEVELS.get(element.tag):
            if text := to_single_line(_render_text(element, keep_markup=False)):
                yield Block(text, level)
        elif element.tag == "p" or "ltx_p" in classes or is_item:
            text = to_single_line(_render_text(element, keep_markup))
            if text := text.replace("****", "").replace("** **", " "):
                yield Block(text)
        else:
            blocks = _iter_blocks(element, keep_markup)
            if element.tag == "li" and keep_markup and (first := next(blocks, None)):
                yield first._replace(text=f"- {first.text}")
            yield from blocks


def _render_text(parent: html.HtmlElement, keep_markup: bool, is_byline: bool = False) -> str:
    parts = [parent.text or ""]
    for element in parent:
        parts += [_render_inline(element, keep_markup, is_byline), element.tail or ""]
    return "".join(parts)


def _render_inline(element: html.HtmlElement, keep_markup: bool, is_byline: bool) -> str:
    classes = element.get("class", "").split()
    if is_byline and (element.tag in ("sup", "math") or "ltx_note" in classes or "ltx_ERROR" in classes):
        return "&" if element.text in ("\\And", "\\AND") else ","
    if element.tag == "br":
        return _LINE_BREAK
    if element.tag == "math":
        return f"${element.get('alttext') or element.text_content()}$"
    if "ltx_td" in classes:
        return f"{_render_text(element, keep_markup)} "
    # LaTeXML lays out some titles as tables.
    if _is_excluded(element, classes) and (keep_markup or "ltx_tabular" not in classes):
        return ""
    is_bold = element.tag in ("b", "strong") or "ltx_font_bold" in classes
    is_italic = element.tag in ("i", "em") or "ltx_font_italic" in classes
    text = _render_text(element, keep_markup and not (is_bold or is_italic), is_byline)
    if not (keep_markup and (is_bold or is_italic) and text.strip()):
        return text
    delimiter = "**" if is_bold else "*"
    return text.replace(text.strip(), f"{delimiter}{text.strip()}{delimiter}", 1)


def _is_excluded(element: html.HtmlElement, classes: list[str]) -> bool:
    return element.tag in _EXCLUDED_TAGS or not _EXCLUDED_CLASSES.isdisjoint(classes)
