"""Lexical analysis of a term and its definition."""

import re

from gist.placement.values import Term
from gist.text.keys import make_name_key
from gist.text.stop_words import FUNCTION_WORDS, HEAD_PREPOSITIONS

MAX_NAME_WORDS = 8  # longer names are not searched for in a text
_MAX_TEXT_LENGTH = 600
_PARENTHESES = re.compile(r"\([^()]*\)")
_COPULA = re.compile(r"\b(?:is|are|was|were|refers? to|means)\b")
_RELATIVE_PRONOUN = re.compile(r"\b(?:that|which|who|where|whose)\b")
_GENERIC_PREFIX = re.compile(
    r"(?:(?:an?|the|any|one|of|various|several|type|kind|form|branch|subfield|field|area|part|class|group"
    r"|variety|defined|as) )*"
)
_PHRASE_END = re.compile(
    r"[;,.:]| (?:that|which|who|whose|where|when|in|on|used|with|for|by|from|to|having|concerned|dealing) "
)


def describe_term(term: Term) -> str:
    return f"{term.label}: {term.definition[:_MAX_TEXT_LENGTH]}" if term.definition else term.label


def split_name(text: str) -> list[str]:
    return make_name_key(text[:_MAX_TEXT_LENGTH]).split() or [""]


def find_head_word(label: str) -> str:
    """Return the head of `label`: “zone” for “arid zone”, and “storage” for “storage of waste”."""
    words = split_name(_PARENTHESES.sub("", label))
    return next(
        (words[index - 1] for index in range(1, len(words)) if words[index] in HEAD_PREPOSITIONS), words[-1]
    )


def extract_genus(term: Term) -> str:
    """Return the class that the definition of `term` names: “wild cat” in “A lynx is a wild cat that…”."""
    text = " ".join(_PARENTHESES.sub("", term.definition[:_MAX_TEXT_LENGTH]).lower().split())
    if (copula := _COPULA.search(text, 0, 150)) and not _RELATIVE_PRONOUN.search(text, 0, copula.start()):
        text = text[copula.end() :].strip()
    phrase = _PHRASE_END.split(_GENERIC_PREFIX.sub("", text, count=1))[0]
    return " ".join(phrase.split()[:MAX_NAME_WORDS]) or term.label


def list_content_words(text: str) -> list[str]:
    return [word for word in split_name(text) if word not in FUNCTION_WORDS]


def list_character_ngrams(label: str) -> list[str]:
    """Return the 3- to 5-grams of the words of `label`, which relate “geochemistry” to “chemist”."""
    words = [f" {word} " for word in split_name(label)]
    return [
        word[index : index + size]
        for word in words
        for size in (3, 4, 5)
        for index in range(len(word) - size + 1)
    ]
