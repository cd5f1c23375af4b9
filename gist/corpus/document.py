"""Converting a parsed full text to a record with its abstract, date and Related Work section."""

import datetime
import re
from collections import Counter
from dataclasses import dataclass, field

from gist.corpus import limits
from gist.corpus.dates import try_set_date
from gist.corpus.fields import normalize_record
from gist.corpus.identifiers import find_arxiv_id, find_arxiv_id_in_file_name, get_arxiv_month
from gist.corpus.outline import BACK_MATTER, Block
from gist.corpus.related_work import find_related_work, section_to_markdown
from gist.corpus.source import Source
from gist.corpus.values import DateBasis, Origin, Record
from gist.errors import GistError

ARXIV_STAMP = re.compile(r"arXiv:\S{9,25}v\d{1,3} ?(?:\[[\w.-]{2,20}\])? +(\d\d? \w{3} \d{4})")
ABSTRACT_HEADING = re.compile(
    r"\W{0,3}(?:Abstract|ABSTRACT|A B S T R A C T)(?:\W{0,6}$|[ *]{0,3}[.:—–-][ *]{0,4}|\** (?=[A-Z]))"
)
_AFTER_ABSTRACT = re.compile(r"(?i)\W{0,3}(?:keywords|key words|index terms|ccs concepts|acm reference)")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_YEAR = r"((?:19|20)\d\d)"
_DAY = rf"\d\d? {_MONTH},? \d{{4}}|{_MONTH} \d\d?, \d{{4}}|\d{{4}}-\d\d-\d\d"
_PRINTED_DATES = (
    re.compile(rf"(?i:published(?: online)?|available online|dated?)[:* ]{{1,4}}({_DAY})"),
    re.compile(rf"(?m)^({_DAY}|{_MONTH} \d{{4}})$"),
    re.compile(rf"({_MONTH}) \d\d? ?[-–] ?(?:{_MONTH} )?\d\d?, {_YEAR}"),  # a conference date range
    re.compile(
        rf"(?:©|Copyright|Published (?:as|in|at)|Proceedings of|Conference on)[^\n]{{0,90}}?\b{_YEAR}\b"
    ),
)
_STANDALONE_YEAR = re.compile(rf"(?<![\d.:/–-]){_YEAR}(?![\d–-]|\.\d)")
_YEAR_IN_FILE_NAME = re.compile(rf"(?<!\d){_YEAR}(?!\d)")
_MAX_ABSTRACT_LENGTH = 4_000


@dataclass
class Document:
    origin: Origin
    blocks: list[Block]  # without the title
    is_flat: bool  # heading levels are unreliable
    metadata: Record = field(default_factory=Record)  # fields from the markup or the file metadata
    header_text: str = ""  # the lines around the title, which contain stamps and dates
    references: str = ""  # the reference list, if it is not in `blocks`
    created: datetime.date | None = None  # file creation date, which may be years after publication


def document_to_record(document: Document, source: Source) -> Record:
    record = document.metadata
    record.origin = record.section_origin = document.origin
    record.file = source.label
    record.abstract = record.abstract or _extract_abstract(document.blocks)
    if section := find_related_work(document.blocks, document.is_flat):
        record.related_work = section_to_markdown(section)
    if not record.abstract and not record.related_work:
        raise GistError("The file has no running text: no abstract or Related Work section was found.")
    record.suggested_id = re.sub(r"(?i)(?:\.grobid)?(?:\.tei)?\.\w+$", "", source.name)
    if not 0 < len(record.title.strip()) <= limits.MAX_TITLE_LENGTH:
        record.title = record.suggested_id.replace("_", " ") or source.name
    _set_arxiv_fields(record, document.header_text, source.name)
    if not record.date:
        _set_date(record, document, source.name)
    return normalize_record(record)


def to_plain_text(markdown: str) -> str:
    return re.sub(r"(?<!\w)\*{1,3}(?=\S)|(?<=\S)\*{1,3}(?!\w)", "", markdown)


def _extract_abstract(blocks: list[Block]) -> str:
    """Return the text under an abstract heading, or else the first prose paragraph."""
    first_blocks = blocks[:80]
    for index, block in enumerate(first_blocks):
        if heading := ABSTRACT_HEADING.match(block.text):
            parts = [block.text[heading.end() :]]
            for next_block in first_blocks[index + 1 :]:
                if next_block.level or _AFTER_ABSTRACT.match(next_block.text) or len(" ".join(parts)) > 1_200:
                    break
                parts.append(next_block.text)
            if text := " ".join(parts).strip():
                return to_plain_text(text[:_MAX_ABSTRACT_LENGTH])
    paragraphs = [block.text for block in first_blocks if not block.level]
    prose = (text for text in paragraphs if len(text) > 200 and sum(map(str.islower, text.split())) > 25)
    return to_plain_text(next(prose, max(paragraphs, key=len, default=""))[:_MAX_ABSTRACT_LENGTH])


def _set_arxiv_fields(record: Record, header_text: str, file_name: str) -> None:
    stamp = ARXIV_STAMP.search(header_text)
    if stamp and (stamp_id := find_arxiv_id(stamp[0])):
        record.arxiv, record.version = stamp_id
    file_name_id = find_arxiv_id_in_file_name(file_name)
    if record.arxiv:
        record.id = record.id or record.arxiv
    elif file_name_id:
        record.arxiv = file_name_id[0]
    if not record.arxiv:
        return
    if file_name_id and file_name_id[0] == record.arxiv:
        record.version = record.version or file_name_id[1]
    record.url = record.url or f"https://arxiv.org/abs/{record.arxiv}"
    if stamp and record.version == 1:
        try_set_date(record, stamp[1])
    # The stamp of a later version has that version's date; the id encodes the month of version 1.
    month = get_arxiv_month(record.arxiv)
    if not record.date or (record.date.year, record.date.month) > (month.year, month.month):
        record.date, record.date_basis = month, DateBasis.MONTH


def _set_date(record: Record, document: Document, file_name: str) -> None:
    """Set the date found in `document.header_text`, or else an estimate with `DateBasis.ESTIMATE`."""
    for pattern in _PRINTED_DATES:
        if (match := pattern.search(document.header_text)) and try_set_date(record, " ".join(match.groups())):
            return
    current_year = datetime.date.today().year
    cited_year = _find_latest_cited_year(document, current_year)
    years = map(int, _YEAR_IN_FILE_NAME.findall(file_name))
    file_name_years = [year for year in years if (cited_year or 0) - 1 <= year <= current_year]
    created = document.created
    if file_name_years:
        record.date = datetime.date(file_name_years[0], 1, 1)
        record.date_note = "an estimate from the year in its name"
    elif created and (cited_year or 0) <= created.year <= (cited_year + 1 if cited_year else current_year):
        record.date, record.date_note = created, "an estimate: the day on which the PDF was made"
    elif cited_year:
        record.date = datetime.date(cited_year, 1, 1)
        record.date_note = "an estimate from the latest year it cites"
    record.date_basis = DateBasis.ESTIMATE


def _find_latest_cited_year(document: Document, current_year: int) -> int | None:
    blocks = document.blocks
    start = next((index for index, b in enumerate(blocks) if b.level and BACK_MATTER.fullmatch(b.text)), 0)
    text = document.references or " ".join(block.text for block in blocks[start:])
    counts = Counter(year for year in map(int, _STANDALONE_YEAR.findall(text)) if year <= current_year)
    # An isolated high value may be a page number.
    return max(
        (year for year in counts if counts[year] > 1 or counts[year - 1]), default=max(counts, default=None)
    )
