"""Recognition and generation of acronyms, and their definitions: "neural architecture search (NAS)"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from gist.text import word_classes
from gist.text.markdown_tokens import Word
from gist.text.stop_words import ACRONYM_STOP_WORDS, FUNCTION_WORDS
from gist.text.tokens import split_alphanumeric

MIN_ACRONYM_LENGTH = 3  # of a generated acronym: two initials are too ambiguous
MAX_ACRONYM_LENGTH = 5
_DEFINITION = re.compile(r"\(([A-Za-z][A-Za-z0-9-]{1,11})\)")
_BRACKETED_WORD = re.compile(r" ?\([\w-]{2,12}\)")
_MAX_LONG_FORM_CHARACTERS = 120


def is_acronym(word: str) -> bool:
    """Return whether `word` is 2 to `MAX_ACRONYM_LENGTH` ASCII capitals, with an optional plural "s"."""
    letters = word.removesuffix("s")
    return (
        1 < len(letters) <= MAX_ACRONYM_LENGTH
        and letters.isascii()
        and letters.isalpha()
        and letters.isupper()
    )


def make_acronym_key(word: str) -> str | None:
    """Return `word` in singular and lower case, or None if it has fewer than two capitals."""
    if sum(map(str.isupper, word)) < 2:
        return None
    return word.removesuffix("s").replace("-", "").casefold()


def join_initials(words: Iterable[str]) -> str:
    return "".join(word[0] for word in words)


def generate_acronyms(words: Sequence[str]) -> list[str]:
    """Return the distinct upper-case initials of `words`, with and without the function words."""
    content_words = [word for word in words if word.lower() not in FUNCTION_WORDS]
    return list(dict.fromkeys(join_initials(variant).upper() for variant in (words, content_words)))


def remove_bracketed_acronyms(name: str) -> str:
    """Return `name` without its bracketed acronyms, or unchanged if it contains nothing else."""
    return (
        _BRACKETED_WORD.sub(lambda match: "" if make_acronym_key(match[0]) else match[0], name).strip()
        or name
    )


def find_acronyms(texts: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Map each acronym key to its most frequent long form in `texts`.

    An acronym that `texts` do not define maps to the one of `names` with those initials, if it is unique.
    """
    definitions: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for key, long_form in _find_definitions(text):
            definitions[key][long_form] += 1
    names_by_initials: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if len(words := split_alphanumeric(name.casefold())) > 2:
            names_by_initials[join_initials(words)].add(" ".join(words).removesuffix("s"))
    inferred = {key: min(forms) for key, forms in names_by_initials.items() if len(forms) == 1}
    return inferred | {key: forms.most_common(1)[0][0] for key, forms in definitions.items()}


def find_long_forms(words: list[Word]) -> dict[str, list[Word]]:
    """Map each bracketed acronym of tokenised Markdown, in the singular, to the `words` that it abbreviates.

    The match is looser than that of `find_acronyms`, and the local extractor is trained with it.
    """
    long_forms = {}
    for end, word in enumerate(words):
        if not (acronym := word.acronym.removesuffix("s")):
            continue
        capitals = [letter.lower() for letter in acronym if letter.isupper()]
        part_count = 0
        for start in range(end, max(end - len(capitals) - 2, -1), -1) if capitals else ():
            first = words[start]
            if not first.lower or first.word_class in word_classes.PUNCTUATION:
                break
            part_count += len(split_alphanumeric(first.lower))
            has_enough_parts = part_count >= len(capitals) - (len(first.lower) > 8)
            if has_enough_parts and first.lower[0] == capitals[0] and not first.is_boundary:
                long_forms[acronym] = words[start : end + 1]
                break
    return long_forms


@lru_cache(maxsize=50_000)
def _find_definitions(text: str) -> tuple[tuple[str, str], ...]:
    definitions = []
    for match in _DEFINITION.finditer(text):
        if key := make_acronym_key(match[1]):
            preceding_text = text[max(0, match.start() - _MAX_LONG_FORM_CHARACTERS) : match.start()]
            if long_form := _match_long_form(key, split_alphanumeric(preceding_text.casefold())):
                definitions.append((key, long_form))
    return tuple(definitions)


def _match_long_form(key: str, words: list[str]) -> str | None:
    """Return the longest suffix of `words` whose initials are all in `key` and supply most of its letters."""
    for word_count in range(min(len(words), len(key) + 2), 1, -1):
        suffix = words[-word_count:]
        initials = join_initials(word for word in suffix if word not in ACRONYM_STOP_WORDS)
        is_candidate = (
            suffix[0] not in ACRONYM_STOP_WORDS and initials[0] == key[0] and 2 * len(initials) > len(key)
        )
        if is_candidate and _is_subsequence(initials, key) and _is_subsequence(key, "".join(suffix)):
            return " ".join(suffix)
    return None


def _is_subsequence(letters: str, text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)
