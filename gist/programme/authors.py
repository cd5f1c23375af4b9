"""Author identity, and authors scheduled in parallel sessions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from gist.programme.model import Programme, Session, Submission
from gist.text.tokens import tokenize_search_text

_PLACEHOLDER_AUTHOR = re.compile(r"(?:anonymous(?: authors?)?|authors?|et al|tba|tbd|unknown|n a|none)?")


@dataclass(frozen=True, slots=True)
class AuthorConflict:
    author: str
    slot: str
    sessions: tuple[str, ...]  # session names

    def __str__(self) -> str:
        return f"{self.author} is in {' and '.join(f'“{name}”' for name in self.sessions)} at {self.slot}"


def resolve_authors(papers: Iterable[Submission]) -> dict[str, dict[str, str]]:
    """Map each paper id to its author names, keyed ignoring case, accents and middle initials.

    "A. Lee" gets the key of "Ann Lee" if no other author in `papers` is a Lee with the initial A.
    """
    names_by_paper = {paper.id: {_make_author_key(name): name for name in paper.authors} for paper in papers}
    full_keys_by_initial: dict[str, set[str]] = {}
    for key in {key for names in names_by_paper.values() for key in names}:
        first_name, _, rest = key.partition(" ")
        if len(first_name) > 1 and first_name.isascii():
            full_keys_by_initial.setdefault(f"{first_name[0]} {rest}", set()).add(key)
    full_key_by_initial = {key: min(keys) for key, keys in full_keys_by_initial.items() if len(keys) == 1}
    return {
        paper: {
            full_key_by_initial.get(key, key): name
            for key, name in names.items()
            if not _PLACEHOLDER_AUTHOR.fullmatch(key)
        }
        for paper, names in names_by_paper.items()
    }


def group_sessions_by_author(
    programme: Programme, authors: Mapping[str, Iterable[str]]
) -> dict[str, list[Session]]:
    """Map each author key to the author's sessions. `authors` is the result of `resolve_authors`."""
    sessions: dict[str, list[Session]] = {}
    for session in programme.sessions:
        for key in dict.fromkeys(key for paper in session.papers for key in authors[paper]):
            sessions.setdefault(key, []).append(session)
    return sessions


def find_author_conflicts(programme: Programme) -> list[AuthorConflict]:
    if not programme.slots:
        return []
    authors, conflicts = resolve_authors(programme.papers.values()), []
    names = {key: name for paper_authors in authors.values() for key, name in paper_authors.items()}
    sessions_by_author = group_sessions_by_author(programme, authors)
    multi_session_authors = {key: sessions for key, sessions in sessions_by_author.items() if sessions[1:]}
    for slot in programme.slots:
        for key, sessions in multi_session_authors.items():
            if len(parallel := tuple(session.name for session in sessions if session.slot == slot)) > 1:
                conflicts.append(AuthorConflict(names[key], slot, parallel))
    return conflicts


@lru_cache(maxsize=100_000)
def _make_author_key(name: str) -> str:
    parts = tokenize_search_text(name)
    middle = [part for part in parts[1:-1] if len(part) > 1 or not part.isascii()]
    return " ".join(parts if len(parts) < 3 else [parts[0], *middle, parts[-1]])
