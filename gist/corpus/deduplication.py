"""Matching records that describe the same paper, and merging their fields."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, count, pairwise

from gist.corpus.authors import count_shared_authors
from gist.corpus.values import DateBasis, Origin, Record
from gist.text.keys import split_normalized_words

_MIN_DISTINCTIVE_TITLE_WORDS = 4  # shorter titles, such as "Editorial", recur
_MAX_YEAR_DIFFERENCE = 3  # between a preprint and its publication
_MAX_PAPERS_PER_KEY = 20  # bounds the comparisons per record, which keeps the cost linear


class DeduplicationIndex:
    """The stored papers that a batch of records may match, updated as the records are merged."""

    def __init__(self, stored: Iterable[Record]) -> None:
        self.papers: dict[str, Record] = {}
        self._by_key: defaultdict[tuple, list[str]] = defaultdict(list)
        for paper in stored:
            self._index_paper(paper)

    def find_duplicate(self, record: Record) -> Record | None:
        """Return the paper that `record` matches, by arXiv id, then id, then DOI, then title."""
        for key, is_same in _list_index_keys(record):
            for paper_id in self._by_key.get(key, ())[:_MAX_PAPERS_PER_KEY]:
                if is_same(record, self.papers[paper_id]):
                    return self.papers[paper_id]
        return None

    def add_record(self, record: Record) -> Record:
        """Add `record` under its id or, if that is in use, under an id derived from it and the title."""
        preferred_id, derived_id = get_candidate_ids(record)
        ids = chain([preferred_id, derived_id], (f"{derived_id}-{number}" for number in count(2)))
        unused_id = next(id for id in ids if id not in self.papers)
        self._index_paper(paper := record if unused_id == record.id else replace(record, id=unused_id))
        return paper

    def merge_record(self, record: Record, paper: Record, is_seen: bool) -> Record:
        """Merge `record` into `paper`. If `is_seen`, a previous record of this import matched `paper`."""
        self._index_paper(merged := _merge_fields(paper, record, _is_revision(paper, record, is_seen)))
        return merged

    def _index_paper(self, paper: Record) -> None:
        self.papers[paper.id] = paper
        for key, _ in _list_index_keys(paper):
            if key[1] and len(ids := self._by_key[key]) < _MAX_PAPERS_PER_KEY and paper.id not in ids:
                ids.append(paper.id)


def get_candidate_ids(record: Record) -> tuple[str, str]:
    """Return the preferred id for a new paper, and the fallback for when that id is in use."""
    digest = f"{record.title_hash & 0xFFFFFFFFFF:010x}"
    preferred_id = record.id or record.arxiv or record.doi or record.suggested_id or f"paper-{digest}"
    return preferred_id, f"{preferred_id}-{digest[:6]}"


def _list_index_keys(record: Record) -> list[tuple[tuple, Callable[[Record, Record], bool]]]:
    """Return the keys of `record` by priority, each with the function that verifies a match on it."""
    return [
        (("arxiv", record.arxiv), _matches_by_arxiv),
        (("id", record.id), _matches_by_identifier),
        (("doi", record.doi), _matches_by_identifier),
        (("text", record.title_hash, record.abstract, record.date, record.authors), _matches_by_title),
        (("title", record.title_hash), _matches_by_title),
    ]


def _matches_by_arxiv(record: Record, paper: Record) -> bool:
    """Verify an id parsed from a file name, which may be a false match such as report number 2401.0001."""
    return (
        record.id == record.arxiv
        or record.origin == Origin.CATALOGUE
        or _matches_by_identifier(record, paper)
    )


def _matches_by_identifier(record: Record, paper: Record) -> bool:
    """Verify an id or DOI match: two lists may both number from 1, and book chapters may share a DOI."""
    if not record.title or record.title_hash == paper.title_hash:
        return True
    if record.arxiv and paper.arxiv and record.arxiv != paper.arxiv:
        return False
    if record.abstract and paper.abstract:
        return (
            _compute_jaccard(record.abstract, paper.abstract) > 0.6
            or _compute_jaccard(record.title, paper.title) > 0.7
        )
    has_same_section = bool(record.related_work) and record.related_work == paper.related_work
    return has_same_section or _compute_jaccard(record.title, paper.title) >= 0.5


def _matches_by_title(record: Record, paper: Record) -> bool:
    if not record.title or record.title_hash != paper.title_hash:
        return False
    if record.arxiv and paper.arxiv:
        return record.arxiv == paper.arxiv
    if record.doi and paper.doi:
        return record.doi == paper.doi
    shared_author_count = count_shared_authors(record.authors, paper.authors)
    if record.authors and paper.authors and not shared_author_count and not _is_name_variant(record, paper):
        return False
    if record.abstract and paper.abstract:
        if _compute_jaccard(record.abstract, paper.abstract) > 0.5:
            return not record.id or _compute_year_difference(record, paper) <= _MAX_YEAR_DIFFERENCE
        if _has_text_conflict(record, paper, shared_author_count):
            return False
    if len(split_normalized_words(record.title)) >= _MIN_DISTINCTIVE_TITLE_WORDS:
        return _compute_year_difference(record, paper) <= _MAX_YEAR_DIFFERENCE
    if record.origin == paper.origin == Origin.CATALOGUE:
        is_same_date = record.date in (None, paper.date) or paper.date_basis == DateBasis.IMPORT
        is_same_row = is_same_date and (record.authors, record.abstract) == (paper.authors, paper.abstract)
        if record.id:
            return is_same_row and paper.id.startswith(get_candidate_ids(record)[1])
        return is_same_row or bool(shared_author_count and _compute_year_difference(record, paper) == 0)
    return bool(shared_author_count) or record.related_work == paper.related_work


def _is_name_variant(record: Record, paper: Record) -> bool:
    """Return whether the abstracts match and the authors share a word: "Bob Smith", "Robert Smith"."""
    has_same_abstract = bool(record.abstract) and _compute_jaccard(record.abstract, paper.abstract) > 0.9
    return has_same_abstract and _compute_jaccard(" ".join(record.authors), " ".join(paper.authors)) > 0


def _has_text_conflict(record: Record, paper: Record, shared_author_count: int) -> bool:
    """Return whether two records with one title and dissimilar abstracts are different papers.

    One shared author name may be a coincidence. Two indicate a revision with a rewritten abstract.
    """
    if shared_author_count >= 2:
        return False
    if record.origin == paper.origin == Origin.CATALOGUE:
        return not (shared_author_count and _is_excerpt(record.abstract, paper.abstract))
    # An abstract read from a full text may be the wrong paragraph, so the sections must differ too.
    if not record.related_work or not paper.related_work:
        return False
    sections = (record.related_work, paper.related_work)
    return _compute_jaccard(*sections) < 0.3 and not _is_excerpt(*sections)


def _is_excerpt(first: str, second: str) -> bool:
    """Return whether most word pairs of the shorter text occur in the longer, as a search snippet's do."""
    shorter, longer = sorted(
        (set(pairwise(split_normalized_words(text))) for text in (first, second)), key=len
    )
    return len(shorter & longer) > 0.6 * len(shorter)


def _compute_year_difference(first: Record, second: Record) -> int:
    if not first.date or not second.date or min(first.date_basis, second.date_basis) < DateBasis.YEAR:
        return 0
    return abs(first.date.year - second.date.year)


def _compute_jaccard(first_text: str, second_text: str) -> float:
    """Return the Jaccard similarity of the two texts' word sets."""
    if first_text == second_text:
        return 1.0
    first_words = set(split_normalized_words(first_text))
    second_words = set(split_normalized_words(second_text))
    return len(first_words & second_words) / max(len(first_words | second_words), 1)


def _is_revision(paper: Record, record: Record, is_seen: bool) -> bool:
    """Return whether `record` is a later revision of the source that `paper` was imported from."""
    if record.version and paper.version and record.version != paper.version:
        return record.version > paper.version
    if record.id == paper.id and record.origin == Origin.CATALOGUE:
        return True
    # Search engines export a snippet as the abstract.
    is_abridged = 0 < len(record.abstract) < 0.6 * len(paper.abstract)
    return not is_seen and not is_abridged and paper.id in get_candidate_ids(record)


def _merge_fields(paper: Record, record: Record, is_revision: bool) -> Record:
    """Fill missing fields of `paper`. Only a higher `Origin`, or a revision of an equal one, overwrites."""
    merged = replace(paper, arxiv=paper.arxiv or record.arxiv, doi=paper.doi or record.doi)
    merged.version = max(paper.version, record.version)
    if record.url and (not paper.url or (is_revision and record.origin >= paper.origin)):
        merged.url = record.url
    is_preferred = _outranks(record.origin, paper.origin, is_revision)
    if is_preferred and record.title:
        merged.title, merged.title_hash, merged.origin = record.title, record.title_hash, record.origin
    primary, fallback = (record, paper) if is_preferred else (paper, record)
    merged.abstract = primary.abstract or fallback.abstract
    merged.authors = primary.authors or fallback.authors
    is_section_preferred = _outranks(record.section_origin, paper.section_origin, is_revision)
    if record.related_work and (not paper.related_work or is_section_preferred):
        merged.related_work, merged.section_origin = record.related_work, record.section_origin
    if _has_better_date(record, paper, is_correction=is_preferred and is_revision):
        merged.date, merged.date_basis = record.date, record.date_basis
    return merged


def _outranks(new_origin: int, old_origin: int, is_revision: bool) -> bool:
    return new_origin > old_origin or (new_origin == old_origin and is_revision)


def _has_better_date(record: Record, paper: Record, is_correction: bool) -> bool:
    """Return whether `record` has an earlier or more precise first publication date than `paper`."""
    if not record.date or not paper.date:
        return bool(record.date)
    if min(record.date_basis, paper.date_basis) < DateBasis.YEAR:
        return record.date_basis > paper.date_basis
    component_count = 1 + min(record.date_basis, paper.date_basis) - DateBasis.YEAR
    new, old = record.date.timetuple()[:component_count], paper.date.timetuple()[:component_count]
    if new == old:
        return record.date_basis > paper.date_basis
    if record.origin == Origin.CATALOGUE and is_correction and record.version <= 1 and record.id == paper.id:
        return True
    return new < old and (record.origin == Origin.CATALOGUE or paper.origin < Origin.CATALOGUE)
