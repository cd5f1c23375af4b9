"""Parsing of a section into sentences, paragraphs, and headings with or without markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gist.text import word_classes
from gist.text.markdown_tokens import Word, tokenize_markdown

MAX_SENTENCE_WORDS = 120
MAX_HEADING_WORDS = 14
MARKED_RUN_IN_LEVEL, UNMARKED_RUN_IN_LEVEL = 20, 21  # deeper than any numbered heading

_LINE = re.compile(r"^[ \t\ufeff]*(?P<hashes>#{0,6})[^\n]*", re.MULTILINE)
_NUMBERING = re.compile(
    r"[\s\ufeff#*_>•-]{0,12}(?P<number>(?:[A-Z]|[IVX]{1,4}|\d{1,2})(?:[.-]\w{1,2}){0,3}[.):]?)\s"
)
_NOT_PROSE = re.compile(  # a table, an image, a formula or a caption
    r"[\s#*_]{0,12}(?:\||!\[|\$\$|(?:Algorithm|Figure|Table) \d{1,2}[*_]{0,2}[:.]?[*_]{0,2} [A-Z])"
)
_CLAUSE_CLASSES = frozenset({"be", "have", "modal", "first_person", "pronoun", "relative"})
_CLAUSE_CLASSES |= {word_classes.CITATION, word_classes.FORMULA}
_TERMINATORS = ("sentence_end", "colon")
_CONNECTING_CLASSES = frozenset(
    {"and", "of", "for", "in", "on", "with", "to", "instrumental", "the", "as", "from", "preposition"}
)
_SENTENCE_STARTERS = frozenset(
    {"The", "A", "An", "In", "Many", "Most", "Several", "Recent", "Since", "While"}
)


@dataclass(eq=False)
class Sentence:
    words: list[Word]
    paragraph: int
    level: int = 0  # of a heading; 0 in prose
    heading: Sentence | None = field(default=None, repr=False)  # the innermost enclosing heading
    index: int = 0

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    def iter_headings(self) -> Iterator[Sentence]:
        """Yield the enclosing headings, innermost first."""
        heading = self.heading
        while heading:
            yield heading
            heading = heading.heading


def parse_section(text: str) -> list[Sentence]:
    """Return the headings and sentences of `text` in document order."""
    sentences: list[Sentence] = []
    heading_stack: list[Sentence] = []
    for paragraph, (words, level) in enumerate(_iter_paragraphs(text)):
        for sentence in (
            [Sentence(words, paragraph, level)] if level else _iter_prose_sentences(words, paragraph)
        ):
            while sentence.level and heading_stack and heading_stack[-1].level >= sentence.level:
                heading_stack.pop()
            sentence.heading = heading_stack[-1] if heading_stack else None
            sentence.index = len(sentences)
            sentences.append(sentence)
            if sentence.level:
                heading_stack.append(sentence)
    return sentences


def _iter_paragraphs(text: str) -> Iterator[tuple[list[Word], int]]:
    """Yield the words and heading level of each paragraph, joining lines that break in mid-sentence."""
    pending: list[Word] = []
    for line in _LINE.finditer(text):
        if _NOT_PROSE.match(text, *line.span()):
            continue
        number = _NUMBERING.match(text, *line.span())
        if number and number["number"].isalpha() and (not line["hashes"] or number["number"] == "A"):
            number = None
        words = tokenize_markdown(text, number.end() if number else line.start(), line.end())
        while words and words[0].word_class in (word_classes.SYMBOL, word_classes.LIST_MARKER):
            del words[0]
        if not words:
            continue
        is_heading = bool(line["hashes"]) and len(words) <= 2 * MAX_HEADING_WORDS
        if pending and (is_heading or number or not _is_continuation(pending, words)):
            yield pending, 0
            pending = []
        if is_heading:
            depth = len(re.findall(r"\w+", number["number"])) if number else 4
            yield words, len(line["hashes"]) + depth
        else:
            pending += words
    if pending:
        yield pending, 0


def _is_continuation(previous_words: list[Word], next_words: list[Word]) -> bool:
    is_unfinished = previous_words[-1].word_class not in _TERMINATORS and not previous_words[-1].is_emphasized
    return is_unfinished and (
        not next_words[0].is_capitalized or previous_words[-1].word_class in _CONNECTING_CLASSES
    )


def _iter_prose_sentences(words: list[Word], paragraph: int) -> Iterator[Sentence]:
    for position, sentence in enumerate(_split_sentences(words)):
        length, level = _find_run_in_heading(sentence, is_paragraph_start=position == 0)
        if length:
            yield Sentence(sentence[:length], paragraph, level)
        if any(not word.is_boundary for word in sentence[length:]):
            yield Sentence(sentence[length:], paragraph)


def _split_sentences(words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    for end, word in enumerate(words, 1):
        following = words[end] if end < len(words) else None
        is_sentence_end = word.word_class == "sentence_end" and not (
            following and following.text.islower() and following.is_boundary
        )
        if not following or is_sentence_end or end - start >= MAX_SENTENCE_WORDS:
            yield words[start:end]
            start = end


def _find_run_in_heading(words: list[Word], is_paragraph_start: bool) -> tuple[int, int]:
    """Return the word count and level of the heading that starts `words`. The count is 0 if none does."""
    length = next((i for i, word in enumerate(words) if not word.is_emphasized), len(words))
    if 0 < length <= MAX_HEADING_WORDS and words[length - 1].word_class != word_classes.CITATION:
        has_terminator = length < len(words) and words[length].word_class in _TERMINATORS
        if (
            has_terminator
            or length == len(words)
            or words[length - 1].word_class == "colon"
            or _can_start_sentence(words[length])
        ):
            return length + has_terminator, MARKED_RUN_IN_LEVEL
    terminator_index = next(
        (i for i, word in enumerate(words) if word.word_class in _TERMINATORS), len(words)
    )
    title = words[:terminator_index]
    merged_length = _find_merged_title_length(words) if is_paragraph_start else 0
    # Only capitalisation distinguishes a title from a short sentence with an unclassified verb.
    is_prose = sum(word.text.islower() and not word.is_boundary for word in title) > (
        2 if merged_length or not is_paragraph_start else 5
    )
    if _is_title(title, 9 if is_paragraph_start else 6) and not is_prose:
        return min(terminator_index + 1, len(words)), UNMARKED_RUN_IN_LEVEL
    return merged_length, UNMARKED_RUN_IN_LEVEL


def _can_start_sentence(word: Word) -> bool:
    return word.is_capitalized and word.word_class != word_classes.CITATION


def _is_title(words: list[Word], max_words: int) -> bool:
    if not 0 < len(words) <= max_words or words[0].is_boundary or words[0].text.islower():
        return False
    has_verb = any(
        word.word_class in _CLAUSE_CLASSES or word.word_class in ("example", "divide") for word in words
    ) or any(word.word_class in word_classes.VERBS and word.text.islower() for word in words[:-1])
    return (
        not has_verb
        and words[-1].word_class not in (*_CONNECTING_CLASSES, word_classes.DIGITS)
        and len(words[0].text) > 1
    )


def _find_merged_title_length(words: list[Word]) -> int:
    """Return the word count of a title that has no emphasis or full stop before its first sentence."""
    leading_words = words[: MAX_HEADING_WORDS - 2]
    for length, word in enumerate(leading_words[1:-1], 1):
        title, following = leading_words[:length], leading_words[length + 1]
        if (
            not _can_start_sentence(word)
            or not _is_title(title, length)
            or title[-1].word_class in ("comma", "open_bracket")
        ):
            continue
        is_starter = (
            (word.is_boundary or word.word_class == "temporal")
            and not word.has_internal_capital
            and not following.is_capitalized
        )
        is_repeated = any(
            word.lower == title_word.lower for title_word in title if not title_word.is_boundary
        )
        is_title_case = length > 1 and all(w.is_capitalized or w.is_boundary for w in title)
        is_continued = (
            following.text.islower()
            and not following.is_boundary
            and following.word_class not in word_classes.VERBS
        )
        if is_starter or word.text in _SENTENCE_STARTERS or is_repeated or (is_title_case and is_continued):
            return length
    return 0
