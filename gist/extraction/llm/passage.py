"""The part of a section that is sent to an LLM, and the lookup of its quotes in the section."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gist.budget import count_tokens
from gist.embeddings.encoder import Encoder
from gist.extraction.local.section import MARKED_RUN_IN_LEVEL, Sentence, parse_section
from gist.llm.prompts import escape_prompt_text, is_format_character, remove_format_characters
from gist.text import word_classes
from gist.text.markdown_tokens import Word, tokenize_markdown
from gist.text.search_terms import extract_terms
from gist.text.stop_words import FUNCTION_WORDS
from gist.text.tokens import tokenize_search_text

MIN_RELEVANCE = 0.28  # docs/benchmarks/language.md shows the trade-off between tokens and edges
_TERM_OVERLAP_WEIGHT = 0.3
_MAX_ENCODED_CHARACTERS = 700


@dataclass(frozen=True)
class Passage:
    section: str
    sentences: tuple[Sentence, ...]  # their offsets are in `section` without its format characters

    @cached_property
    def text(self) -> str:
        """The sentences without citations, formulas and markup, escaped so that they cannot close a tag."""
        paragraphs = groupby(self.sentences, lambda sentence: (sentence.paragraph, sentence.level))
        lines = (
            "# " * bool(level) + " ".join(_format_sentence(sentence) for sentence in sentences)
            for (_, level), sentences in paragraphs
        )
        return escape_prompt_text("\n".join(lines))

    def find_quote(self, quote: str) -> str | None:
        """Return the section's text for `quote`, or None. Only case, punctuation and citations may differ."""
        quote = remove_format_characters(quote)
        quote_tokens = [token for token, _ in _split_tokens(tokenize_markdown(quote, 0, len(quote)))]
        indexed_text, source_words = self._index
        position = indexed_text.find(f" {' '.join(quote_tokens)} ")
        if position < 0 or FUNCTION_WORDS.issuperset(quote_tokens):
            return None
        first = indexed_text.count(" ", 0, position)
        start, end = source_words[first].start, source_words[first + len(quote_tokens) - 1].end
        return self.section[self._offsets[start] : self._offsets[end - 1] + 1]

    @cached_property
    def _offsets(self) -> list[int]:
        return [index for index, character in enumerate(self.section) if not is_format_character(character)]

    @cached_property
    def _index(self) -> tuple[str, list[Word]]:
        tokens: list[tuple[str, Word]] = []
        for previous, sentence in zip((None, *self.sentences), self.sentences, strict=False):
            if previous and previous.index + 1 != sentence.index:
                tokens.append(("|", sentence.words[0]))  # a quote cannot span omitted sentences
            tokens += _split_tokens(sentence.words)
        return f" {' '.join(token for token, _ in tokens)} ", [word for _, word in tokens]


def select_passage(
    topic: str, section: str, encoder: Encoder, max_tokens: int, min_relevance: float = MIN_RELEVANCE
) -> Passage:
    """Select the most relevant paragraphs, with their headings, within `max_tokens`.

    The best paragraph is selected even if it is below `min_relevance`.
    """
    sentences = parse_section(remove_format_characters(section))
    # A run-in heading without a body is a list item, or a short sentence misclassified as a heading.
    used_headings = {heading for sentence in sentences for heading in sentence.iter_headings()}
    prose = (
        s for s in sentences if not s.level or (s.level >= MARKED_RUN_IN_LEVEL and s not in used_headings)
    )
    blocks = [
        list(block) for _, block in groupby(prose, lambda sentence: (sentence.paragraph, sentence.heading))
    ]
    relevance = _compute_relevance(topic, blocks, encoder)
    selected: dict[int, Sentence] = {}
    for position in np.argsort(-relevance, kind="stable"):
        if selected and relevance[position] < min_relevance:
            break
        block = blocks[position]
        for sentence in [*reversed(list(block[0].iter_headings())), *block]:
            if sentence.index not in selected:
                max_tokens -= count_tokens(f"# {_format_sentence(sentence)} ")
                if max_tokens >= 0:
                    selected[sentence.index] = sentence
    return Passage(section, tuple(selected[index] for index in sorted(selected)))


def _compute_relevance(
    topic: str, blocks: Sequence[Sequence[Sentence]], encoder: Encoder
) -> NDArray[np.float64]:
    """Return (blocks,) scores, each averaged with the maximum under the same heading.

    A paragraph seldom repeats the topic that an earlier paragraph has named.
    """
    headings = [block[0].heading for block in blocks]
    texts = [
        " ".join(_format_sentence(sentence) for sentence in (heading, *block) if sentence)
        for heading, block in zip(headings, blocks, strict=True)
    ]
    vectors = encoder.encode([topic, *(text[:_MAX_ENCODED_CHARACTERS] for text in texts)])
    topic_terms = set(extract_terms(topic))
    term_overlaps = np.array([len(topic_terms.intersection(extract_terms(text))) for text in texts]) / max(
        len(topic_terms), 1
    )
    scores = vectors[1:] @ vectors[0] + _TERM_OVERLAP_WEIGHT * term_overlaps
    max_score_by_heading: dict[Sentence | None, float] = {}
    for heading, score in zip(headings, scores, strict=True):
        max_score_by_heading[heading] = max(score, max_score_by_heading.get(heading, -1.0))
    return (scores + [max_score_by_heading[heading] for heading in headings]) / 2


def _iter_prose_words(words: Sequence[Word]) -> Iterator[Word]:
    return (word for word in words if word.word_class not in (word_classes.CITATION, word_classes.FORMULA))


def _split_tokens(words: Sequence[Word]) -> list[tuple[str, Word]]:
    return [(token, word) for word in _iter_prose_words(words) for token in tokenize_search_text(word.text)]


def _format_sentence(sentence: Sentence) -> str:
    text, end = "", sentence.start
    for word in _iter_prose_words(sentence.words):
        needs_space = word.start > end and word.text not in ".,;:)" and not text.endswith("(")
        text += " " * needs_space + word.text
        end = word.end
    return text.strip()
