"""The alternative names that a topic name implies: coordinated subjects and long forms."""

import re
from collections.abc import Sequence

from gist.corpus.paper import Paper
from gist.embeddings.encoder import Encoder
from gist.text.acronyms import find_acronyms, make_acronym_key
from gist.text.keys import make_name_key
from gist.text.stop_words import CORE_PREPOSITIONS, METHOD_NOUNS
from gist.text.tokens import tokenize_topic

_MAX_SUBJECTS = 5
_MIN_DESCRIPTIVE_WORD_COUNT = 4
_MIN_LITERAL_MATCH_COUNT = 10
_FILLER_NOUNS = METHOD_NOUNS | {"variant", "research", "study", "survey", "review"}
_MIN_SUBJECT_SIMILARITY = 0.45  # from this cosine, two subjects joined by "and" are treated as alternatives
_CONJUNCTION = re.compile(r" ?, ?(?:(?:and|or|&) )?| (?:and|or|&) ", re.IGNORECASE)
_PREPOSITION = f" (?:{'|'.join(sorted(CORE_PREPOSITIONS))}|to) "
_SHARED_PREFIX = re.compile(rf".*(?:{_PREPOSITION}|: )|", re.IGNORECASE)
_SHARED_SUFFIX = re.compile(rf"{_PREPOSITION}.*|$", re.IGNORECASE)


def split_alternatives(topic: str, encoder: Encoder) -> list[str]:
    """Return the alternative names in `topic`; a relevant paper must match at least one.

    "Speech Enhancement and Separation" is a union; "Ethics and Machine Translation" is an intersection.
    """
    topic = " ".join(topic.split()).strip(", ")
    subjects = _CONJUNCTION.split(topic)
    if not 2 <= len(subjects) <= _MAX_SUBJECTS:
        return [topic]
    (prefix, *_), (suffix, *_) = _SHARED_PREFIX.findall(subjects[0]), _SHARED_SUFFIX.findall(subjects[-1])
    subjects[0], subjects[-1] = subjects[0].removeprefix(prefix), subjects[-1].removesuffix(suffix)
    subjects = _expand_ellipsis([subject.split() for subject in subjects])
    if len(subjects) == 2 and " or " not in topic.lower():
        first, second = encoder.encode(subjects)
        if first @ second < _MIN_SUBJECT_SIMILARITY:
            return [topic]
    return [f"{prefix}{subject}{suffix}" for subject in subjects]


def find_long_form(name: str, papers: Sequence[Paper]) -> str | None:
    """Return the most frequent long form that `papers` define for the acronym `name`, in any case."""
    key = make_acronym_key(name) or make_acronym_key(name.upper())
    return find_acronyms((paper.summary for paper in papers), ()).get(key) if key else None


def is_filler_noun(word: str) -> bool:
    return make_name_key(word) in _FILLER_NOUNS


def is_descriptive(name: str, match_count: int) -> bool:
    """Return whether `name`, whose words match `match_count` papers, is also to be used as a description.

    Papers do not use the words of "Transformer Variants", nor all those of a long name.
    """
    words = tokenize_topic(name)
    if len(words) > 1 and is_filler_noun(words[-1]):
        return True
    return len(words) >= _MIN_DESCRIPTIVE_WORD_COUNT and match_count < _MIN_LITERAL_MATCH_COUNT


def _expand_ellipsis(subjects: list[list[str]]) -> list[str]:
    """Complete one-word `subjects`, as in "Text and Speech Generation" or "Text Search and Mining"."""
    first, last = subjects[0], subjects[-1]
    if all(len(words) == 1 for words in subjects[:-1]):
        subjects = [*(words + last[1:][-1:] for words in subjects[:-1]), last]
    elif all(len(words) == 1 for words in subjects[1:]):
        subjects = [first, *(first[:-1] + words for words in subjects[1:])]
    return [" ".join(words) for words in subjects]
