"""Phrase extraction without a parser: n-grams, and runs of words between stop words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gist.text.search_terms import extract_terms
from gist.text.stop_words import PHRASE_BOUNDARY_WORDS
from gist.text.tokens import tokenize_prose

_MAX_QUERY_PHRASES = 12  # a longer query is a description, and is not split

Words = tuple[str, ...]


def iter_ngrams(words: Sequence[str], max_length: int) -> Iterator[tuple[int, int, str]]:
    """Yield (start, end, text) of each n-gram of at most `max_length` words, by end and then by start."""
    for end in range(1, len(words) + 1):
        for start in range(max(0, end - max_length), end):
            yield start, end, " ".join(words[start:end])


def split_query_phrases(query: str) -> list[str]:
    """Return the runs of words between function words, or `[query]` if there are too few or too many."""
    runs = groupby(query.split(), key=lambda chunk: bool(extract_terms(chunk)))
    phrases = [" ".join(run).strip(".,;:?!") for has_terms, run in runs if has_terms]
    return phrases if 1 < len(phrases) <= _MAX_QUERY_PHRASES else [query]


def split_word_runs(text: str) -> list[tuple[Words, Words]]:
    """Return each run of words between `PHRASE_BOUNDARY_WORDS`, numbers and punctuation.

    A run is paired with the lower-case tokens that separate it from the next; there is at least one.
    """
    runs: list[tuple[list[str], list[str]]] = []
    for token in [*tokenize_prose(text.lower() if text.isupper() else text), "."]:
        is_word = len(token) > 1 and not token.isdigit() and "'" not in token and "’" not in token
        if is_word and token.lower() not in PHRASE_BOUNDARY_WORDS:
            if not runs or runs[-1][1]:
                runs.append(([], []))
            runs[-1][0].append(token)
        elif runs:
            runs[-1][1].append(token.lower())
    return [(tuple(words), tuple(separators)) for words, separators in runs]
