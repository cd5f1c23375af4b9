"""Parse names into content stems, so "Mitigating drift" equals "Drift mitigation methods".

The word lists contain general English and generic academic words, and no domain terms.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from gist.text.acronyms import make_acronym_key, remove_bracketed_acronyms
from gist.text.keys import make_name_key
from gist.text.stems import stem_name_word
from gist.text.stop_words import (
    EVALUATIVE_WORDS,
    GENERIC_NAME_WORDS,
    METHOD_NOUNS,
    NAME_FUNCTION_WORDS,
    NAME_PREPOSITIONS,
    TRAILING_FILLER_NOUNS,
    make_word_set,
)
from gist.text.tokens import tokenize_name

CONJUNCTION_MARKER = "&"  # added to the stems of a name that contains "and"
_CONTRAST = re.compile(r"^(?:non|un|without$|not?$|one$|two$|pre|post|multi|semi|self)|free$|less$|[\d>]")
_ADJECTIVE_ENDINGS = tuple(make_word_set("ed free driven level time wise hoc shot stage ive al ic icit"))


_GENERIC_STEMS = frozenset(map(stem_name_word, GENERIC_NAME_WORDS))


def is_simple_phrase(name: str) -> bool:
    """Return whether `name` is modifiers and a noun, with no preposition, conjunction or bracket."""
    words = name.casefold().split()
    return not set(name) & set("(),:/&") and not {*NAME_PREPOSITIONS, "and", "or", "to"}.intersection(words)


def is_contrasting(stem: str) -> bool:
    """Return whether `stem` contrasts a name with the name that lacks it, as "non", "two" and "3d" do."""
    return bool(_CONTRAST.search(stem))


def has_redundant_word(name: str) -> bool:
    """Return whether `name` has a generic word ("Parser design"), a repeat, or no noun ("Rule based")."""
    *words, last = map(make_name_key, tokenize_name(name) or [name])
    generic_words = [
        word
        for word in (*words, last)
        if stem_name_word(word) in _GENERIC_STEMS and word not in ("model", "network")
    ]
    return bool(generic_words) or last in NAME_FUNCTION_WORDS or (last in words and "-to-" not in name)


def is_evaluative(name: str) -> bool:
    """Return whether `name` opens with an author's judgement, as "Rigorous testing" does."""
    return name.casefold().partition(" ")[0] in EVALUATIVE_WORDS


def is_agent_noun(name: str) -> bool:
    return make_name_key(name).endswith(("er", "or"))


def _is_adjective(word: str) -> bool:
    return word.casefold().endswith(_ADJECTIVE_ENDINGS)


def _is_modifier_head(name: str, head: str) -> bool:
    """Return whether `head` only modifies a generic noun: "generative models", "graph-based methods"."""
    words = [*tokenize_name(name), ""]
    return any(
        stem_name_word(word) == head
        and next_word
        and (_is_adjective(word) or next_word.casefold() in ("based", "driven"))
        for word, next_word in pairwise(words)
    )


def _ends_in_filler(words: list[str]) -> bool:
    return len(words) > 1 and make_name_key(words[-1]) in TRAILING_FILLER_NOUNS


def stem_text_word(word: str) -> str:
    """Stem a `word` of a title or abstract. All generic nouns map to the stem "method"."""
    return stem_name_word(word) or ("" if word.casefold() in NAME_FUNCTION_WORDS else "method")


def extract_content_words(name: str) -> list[str]:
    """Return the words of `name` without function words and generic nouns."""
    words = tokenize_name(name)
    return list(filter(stem_name_word, words[:-1] if _ends_in_filler(words) else words))


def extract_search_stems(name: str) -> list[str]:
    """Return the stems to search for in texts. A final generic noun is dropped if two stems remain."""
    words = tokenize_name(remove_bracketed_acronyms(name))
    stems = list(filter(None, map(stem_text_word, words)))
    return (
        stems[:-1] if len(stems) > 2 and (_ends_in_filler(words) or not stem_name_word(words[-1])) else stems
    )


@dataclass(frozen=True, slots=True)
class ParsedName:
    stems: frozenset[str]  # with acronyms expanded
    non_topic_stems: frozenset[str]  # the stems that distinguish the name from the topic
    head: str  # the stem of the head noun
    has_topic: bool = False  # contains the topic's name, so `non_topic_stems` are modifiers of it
    is_topic: bool = False  # only restates the topic or a broader field
    is_generic: bool = False  # consists of generic words only

    def is_equivalent(self, other: ParsedName) -> bool:
        """Return whether one name only adds generic words or topic words to the other."""
        stems, other_stems = self.stems - _GENERIC_STEMS, other.stems - _GENERIC_STEMS
        return self.non_topic_stems == other.non_topic_stems and (
            stems <= other_stems or other_stems <= stems
        )


class NameParser:
    """Parses names relative to a topic and to the acronyms that its papers define."""

    def __init__(self, topic: str, acronyms: Mapping[str, str]) -> None:
        self._acronyms = acronyms
        self._parsed_names: dict[str, ParsedName] = {}
        self._stems_by_text: dict[str, frozenset[str]] = {}
        self._stems_by_token: dict[str, frozenset[str]] = {}
        phrases = self._split_phrases(topic)
        self.topic_stems = frozenset(stem for phrase in phrases for stem in phrase)
        self.topic_head = phrases[0][-1] if phrases else ""

    def find_topic_acronyms(self, names: Iterable[str]) -> list[str]:
        """Return the acronyms in `names` that abbreviate the topic or a part of it."""
        keys = sorted(
            {make_acronym_key(word) or "" for name in names for word in tokenize_name(name)}
            & self._acronyms.keys()
        )
        return [key.upper() for key in keys if self.parse(self._acronyms[key]).stems <= self.topic_stems]

    def parse(self, name: str) -> ParsedName:
        if name not in self._parsed_names:
            self._parsed_names[name] = self._parse_uncached(name)
        return self._parsed_names[name]

    def extract_stems(self, text: str) -> frozenset[str]:
        """Return the stems of `text`, with acronyms expanded."""
        if text not in self._stems_by_text:
            self._stems_by_text[text] = frozenset().union(*map(self._expand_token, tokenize_name(text)))
        return self._stems_by_text[text]

    def _expand_token(self, token: str) -> frozenset[str]:
        if token not in self._stems_by_token:
            self._stems_by_token[token] = frozenset(
                stem for phrase in self._split_phrases(token) for stem in phrase
            )
        return self._stems_by_token[token]

    @staticmethod
    def is_relative(name: str) -> bool:
        """Return whether `name` is ambiguous without its parent, as "Rule-based methods" is."""
        *modifiers, noun = tokenize_name(name) or [""]
        return (
            0 < len(modifiers) <= 3 and make_name_key(noun) in METHOD_NOUNS and _is_adjective(modifiers[-1])
        )

    def qualify_name(self, name: str, parent: str | None) -> str:
        """Give a relative `name` the head noun of `parent`: "Rule-based parsing" under "Text parsing"."""
        if parent is None or not self.is_relative(name):
            return name
        parsed_parent = self.parse(parent)
        nouns = [
            word
            for word in tokenize_name(parent)
            if stem_name_word(word) == parsed_parent.head and not _is_adjective(word)
        ]
        if (
            not nouns
            or parsed_parent.head not in parsed_parent.non_topic_stems
            or parsed_parent.head in self.parse(name).stems
        ):
            return name
        return f"{name.rpartition(tokenize_name(name)[-1])[0]}{nouns[0].casefold()}"

    def _parse_uncached(self, name: str) -> ParsedName:
        phrases = self._split_phrases(name)
        stems = frozenset(stem for phrase in phrases for stem in phrase)
        if not stems:
            fallback_stems = frozenset([make_name_key(name)])
            return ParsedName(fallback_stems, fallback_stems, "", is_generic=True)
        head = next((stem for stem in reversed(phrases[0]) if stem not in _GENERIC_STEMS), phrases[0][-1])
        if head not in self.topic_stems and _is_modifier_head(name, head):
            head = self.topic_head
        if "and" in name.casefold().split():
            stems |= {CONJUNCTION_MARKER}
        non_topic_stems, shared_stems = stems - self.topic_stems, stems & self.topic_stems
        covers_topic = self.topic_head in shared_stems or 2 * len(shared_stems) >= len(self.topic_stems)
        non_topic_stems = (
            non_topic_stems - _GENERIC_STEMS or (non_topic_stems if covers_topic else shared_stems) or stems
        )
        return ParsedName(
            stems,
            non_topic_stems,
            head,
            self.topic_stems <= stems or head not in stems,
            covers_topic and stems <= self.topic_stems,
            non_topic_stems <= _GENERIC_STEMS,
        )

    def _split_phrases(self, name: str) -> list[list[str]]:
        """Return the stems of `name`, split into phrases at prepositions."""
        phrases: list[list[str]] = [[]]
        for token in tokenize_name(remove_bracketed_acronyms(name)):
            long_form = self._acronyms.get(make_acronym_key(token) or "")
            if long_form:
                expansion = tokenize_name(long_form.replace(" ", "-"))
                phrases[-1] += expansion[:-1] if _ends_in_filler(expansion) else expansion
            elif token.casefold() in NAME_PREPOSITIONS:
                phrases.append([])
            else:
                phrases[-1].append(token)
        trimmed = (phrase[:-1] if _ends_in_filler(phrase) else phrase for phrase in phrases)
        return [stems for phrase in trimmed if (stems := list(filter(None, map(stem_name_word, phrase))))]
