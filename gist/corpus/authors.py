"""Matching author names across catalogues, which differ in name order, initials and hyphens."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gist.text.keys import split_normalized_words

_TRAILING_INITIALS = re.compile(r" [A-Z]{2,3}$")
_MAX_NAME_LENGTH = 200
_MAX_COMPARED_AUTHORS = 100  # bounds the cost for collaborations of thousands


def count_shared_authors(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many names in `first` can denote a person in `second`."""
    names_by_key: defaultdict[str, list[list[str]]] = defaultdict(list)
    for name in second[:_MAX_COMPARED_AUTHORS]:
        for tokens in _tokenize_name(name):
            for key in _get_keys(tokens):
                names_by_key[key].append(tokens)
    return sum(
        any(
            _is_same_person(tokens, other)
            for tokens in _tokenize_name(name)
            for key in _get_keys(tokens)
            for other in names_by_key[key]
        )
        for name in first[:_MAX_COMPARED_AUTHORS]
    )


def _tokenize_name(name: str) -> list[list[str]]:
    """Return each possible tokenization: final capitals are initials in "Smith JR", but not in "Wei LI"."""
    name = name[:_MAX_NAME_LENGTH]
    variants = [name]
    if match := _TRAILING_INITIALS.search(name):
        variants.append(name[: match.start()] + " ".join(match[0]))
    return [split_normalized_words(variant) for variant in variants]


def _get_keys(tokens: list[str]) -> set[str]:
    """Return the index keys of a name. Two names of one person share at least one key."""
    return {token for token in tokens if len(token) > 1} | ({"".join(tokens)} - {""})


def _is_same_person(first: list[str], second: list[str]) -> bool:
    """Return whether each token that only the shorter name has matches one of the other's as an initial."""
    first_rest = [token for token in first if token not in second]
    second_rest = [token for token in second if token not in first]
    if "".join(first_rest) == "".join(second_rest):  # "Xiao-Ming" and "Xiaoming"
        return True
    shorter, longer = sorted((first_rest, second_rest), key=len)
    return all(any(token == other[0] or other == token[0] for other in longer) for token in shorter)
