"""Variants of the English Snowball stemmer. Stored indexes or trained weights depend on each."""

import re
import threading
from functools import lru_cache

import Stemmer

from gist.text.keys import make_name_key
from gist.text.stop_words import EXTRACTION_STOP_WORDS, FILLER_NOUNS, NAME_FUNCTION_WORDS
from gist.text.tokens import split_alphanumeric

_STEMMER = Stemmer.Stemmer("english", 0)  # no cache: the callers have their own
_STEMMER_LOCK = threading.Lock()  # the stemmer is not thread-safe
_CANONICAL_SYNONYMS = {
    word: group[0]
    for group in map(
        str.split,
        (
            "generation synthesis synthesizing",
            "mitigation reduction reducing alleviation alleviating",
            "acceleration fast faster speedup",
            "evaluation assessment assessing",
            "improvement enhancement enhancing enhanced optimization optimizing",
            "one single",
            "dialogue dialog",
            "rewriting reformulation",
            "modeling modelling",
            "tuning finetuning",
        ),
    )
    for word in group
}


def _stem_word(word: str) -> str:
    with _STEMMER_LOCK:
        return _STEMMER.stemWord(word)


def stem_search_word(word: str) -> str:
    """Stem a lower-case `word`. Unlike Snowball, also singularise a word with no vowel: "llms", "cnns"."""
    stem = _stem_word(word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == "s" and not set(stem) & set("aeiouy") else stem


@lru_cache(maxsize=100_000)
def stem_content_words(text: str) -> tuple[str, ...]:
    """Stem the words of `text` and their hyphenated parts. The stems key the extractor's embeddings."""
    parts = split_alphanumeric(text.lower())
    return tuple(_stem_word(part) for part in parts if part not in EXTRACTION_STOP_WORDS)


@lru_cache(maxsize=200_000)
def stem_name_word(word: str) -> str:
    """Stem a token of `tokenize_name`, merging synonyms, British spellings and agent nouns.

    Return "" for a function word or a filler noun. The source in "text-to-speech" gives "text>".
    """
    word = word.casefold()
    if word.endswith("-to"):
        return stem_name_word(word[:-3]) + ">"
    singular = make_name_key(word)
    if word in NAME_FUNCTION_WORDS or singular in FILLER_NOUNS:
        return ""
    american_form = re.sub(r"(?<=\w{3})is(ation|ing|ed|er)$", r"iz\1", singular)
    stem = _stem_word(_CANONICAL_SYNONYMS.get(american_form, american_form))
    return stem[:-2] if len(stem) > 5 and stem.endswith(("er", "or")) else stem
