"""Names to suggest for a topic name that matches no paper."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from gist.corpus.paper import Paper
from gist.embeddings.encoder import Encoder
from gist.relevance.shortlist import select_top_indexes
from gist.text.stop_words import PHRASE_BOUNDARY_WORDS

SAMPLE_SIZE = 20_000  # papers whose words and titles are searched
_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"[\w-]+|\S")
_MIN_SPELLING_RATIO = 0.75
_MIN_FREQUENCY_RATIO = 20  # a word this much rarer than a near spelling is a typo in a paper too
_CANDIDATE_COUNT = 400
_MIN_TITLE_COUNT = 1000  # in fewer titles few phrases recur, so the abstracts are searched too
_PHRASE_COUNT = 3


def correct_spelling(name: str, papers: Sequence[Paper]) -> str:
    """Return `name` with each word that `papers` do not use replaced by a near spelling that they do."""
    counts = Counter(word for paper in papers for word in set(_WORD.findall(paper.summary.lower())))

    def correct_word(match: re.Match[str]) -> str:
        word = match[0].lower()
        vocabulary = [other for other, count in counts.items() if count > _MIN_FREQUENCY_RATIO * counts[word]]
        if counts[word] > 2 or not (nearest := get_close_matches(word, vocabulary, 1, _MIN_SPELLING_RATIO)):
            return match[0]
        if match[0].isupper():
            return nearest[0].upper()
        return nearest[0].capitalize() if match[0][0].isupper() else nearest[0]

    return _WORD.sub(correct_word, name)


def find_nearest_phrases(name: str, papers: Sequence[Paper], encoder: Encoder) -> list[str]:
    """Return the phrases that recur in `papers` and are nearest in meaning to `name`."""
    texts = (paper.title if len(papers) >= _MIN_TITLE_COUNT else paper.summary for paper in papers)
    counts = Counter(phrase for text in texts for phrase in _list_phrases(text))
    # A phrase that nearly always occurs within a longer one is a fragment: "augmented generation".
    fragments = {
        part
        for phrase, count in counts.items()
        for part in (phrase[1:], phrase[:-1])
        if count > 0.7 * counts.get(part, 0)
    }
    phrases = [" ".join(p) for p, count in counts.most_common() if count > 1 and p not in fragments]
    if not (phrases := phrases[:_CANDIDATE_COUNT]):
        return []
    similarities = encoder.encode(phrases) @ encoder.encode([name])[0]
    return [phrases[index].title() for index in select_top_indexes(similarities, _PHRASE_COUNT)]


def _list_phrases(text: str) -> list[tuple[str, ...]]:
    """Return the distinct runs of two to four content words in `text`."""
    tokens = _TOKEN.findall(text.lower())
    runs = (
        tuple(tokens[start : start + size]) for size in (2, 3, 4) for start in range(len(tokens) - size + 1)
    )
    return [
        run
        for run in dict.fromkeys(runs)
        if all(word[0].isalpha() and word not in PHRASE_BOUNDARY_WORDS for word in run)
    ]
