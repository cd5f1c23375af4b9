"""A paper's section as one padded sequence of words, with its matches of the topic."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gist.corpus.paper import Paper
from gist.embeddings.stem_embeddings import embed_stems
from gist.extraction.local.section import Sentence, parse_section
from gist.text import word_classes
from gist.text.acronyms import find_long_forms, join_initials
from gist.text.lexicon import load_lexicon
from gist.text.markdown_tokens import Word, tokenize_markdown
from gist.text.stems import stem_content_words
from gist.text.tokens import split_alphanumeric

PADDING_LENGTH = 2  # around each sentence, so that a word's neighbours are never in another sentence
PADDING_WORD = Word(" ", "", word_classes.SYMBOL, 0, 0)
MAX_TITLE_CHARACTERS = 300
MAX_SUMMARY_CHARACTERS = 4_000
OUT_OF_DOMAIN_WEIGHT = 0.68  # the weight of a word with about 180 occurrences in the lexicon's corpus


class Passage:
    def __init__(self, topic: str, paper: Paper) -> None:
        self.topic, self.lexicon = topic[:MAX_TITLE_CHARACTERS], load_lexicon()
        self.title = paper.title[:MAX_TITLE_CHARACTERS]
        self.text = paper.related_work or ""
        self.sentences = parse_section(self.text)
        self.words = [PADDING_WORD] * PADDING_LENGTH
        self.spans: list[range] = []  # the word indices of each sentence
        sentence_indices = [0] * PADDING_LENGTH
        for sentence in self.sentences:
            sentence.words = self.lexicon.repair_hyphenation(sentence.words)
            self.spans.append(range(len(self.words), len(self.words) + len(sentence.words)))
            self.words += [*sentence.words, *[PADDING_WORD] * PADDING_LENGTH]
            sentence_indices += [sentence.index] * (len(sentence.words) + PADDING_LENGTH)
        self.sentence_indices = np.array(sentence_indices)  # the sentence index of each word
        self.sentence_starts = np.array([span.start for span in self.spans], dtype=np.intp)
        self.paragraphs = [sentence.paragraph for sentence in self.sentences]
        self.blocks = [_get_block_index(sentence) for sentence in self.sentences]
        self.stem_keys = [" ".join(stem_content_words(word.lower)) for word in self.words]

        summary = paper.summary[:MAX_SUMMARY_CHARACTERS]
        self.summary = tokenize_markdown(summary, 0, len(summary))
        self.summary_stems = [stem_content_words(word.lower) for word in self.summary]
        self.title_stems = stem_content_words(self.title)
        self.long_forms = find_long_forms(self.summary) | find_long_forms(self.words)
        weights = {
            stem: 1.05 - self.lexicon.get_log_count(part)
            for part in split_alphanumeric(self.topic.lower())
            for stem in stem_content_words(part)
        } or {self.topic: 1.0}
        self.topic_stems = list(weights)
        self.is_out_of_domain = max(weights.values()) > OUT_OF_DOMAIN_WEIGHT
        self.topic_weights = np.array(list(weights.values())) / sum(weights.values())
        self.topic_acronyms = self._find_topic_acronyms()
        self.topic_matches = self.find_topic_matches(self.words)
        self.vectors = np.array([embed_stems(self.get_expanded_stems(word)) for word in self.words])

    def get_sentence(self, word_index: int) -> Sentence:
        return self.sentences[self.sentence_indices[word_index]]

    def get_expanded_stems(self, word: Word) -> tuple[str, ...]:
        """Return the stems of `word`, or of its long form if the paper defines it as an acronym."""
        long_form = self.long_forms.get(word.text.removesuffix("s"))
        return stem_content_words(" ".join(part.lower for part in long_form) if long_form else word.lower)

    def find_topic_matches(self, words: list[Word]) -> NDArray[np.bool_]:
        """Return a (words, topic stems) mask of the topic stems that each word contains or abbreviates."""
        topic_matches = np.zeros((len(words), len(self.topic_stems)), dtype=bool)
        columns = {stem: [column] for column, stem in enumerate(self.topic_stems)}
        columns |= {
            acronym: [columns[s][0] for s in long_form] for acronym, long_form in self.topic_acronyms.items()
        }
        for row, word in enumerate(words):
            for stem in stem_content_words(word.lower):
                if stem in columns:
                    topic_matches[row, columns[stem]] = True
        return topic_matches

    def names_topic(self, span: range) -> bool:
        """Return whether the words in `span` contain or abbreviate every topic stem."""
        return bool(self.topic_matches[span.start : span.stop].any(axis=0).all())

    def restates_topic(self, words: Iterable[Word]) -> bool:
        """Return whether `words` consist only of topic words and uninformative words."""
        return all(
            stem in self.topic_stems or stem in self.topic_acronyms or stem == "base"
            for word in words
            if word.word_class not in word_classes.UNINFORMATIVE
            and word.word_class not in ("model", "task", "conventional")
            for stem in stem_content_words(word.lower)
        )

    def _find_topic_acronyms(self) -> dict[str, list[str]]:
        """Map the stem of each acronym of the topic, or of a part of it, to the stems that it abbreviates."""
        parts = split_alphanumeric(self.topic.lower())[:12]
        stems_by_acronym = {
            join_initials(parts[start:end]): list(stem_content_words(" ".join(parts[start:end])))
            for start in range(len(parts))
            for end in range(start + 2, len(parts) + 1)
        }
        for acronym, long_form in self.long_forms.items():
            long_form_stems = stem_content_words(" ".join(word.lower for word in long_form))
            shared_stems = [stem for stem in long_form_stems if stem in self.topic_stems]
            if (
                len(shared_stems) == len(long_form_stems)
                or len(shared_stems) == len(self.topic_stems) == len(long_form_stems) - 1 > 1
            ):
                stems_by_acronym[acronym.lower()] = shared_stems
        return {
            stem: long_form
            for acronym, long_form in stems_by_acronym.items()
            for stem in stem_content_words(acronym) + stem_content_words(acronym + "s")
        }


def _get_block_index(sentence: Sentence) -> int:
    """Return the index of `sentence` if it is a heading, otherwise that of its heading, or -1."""
    return sentence.index if sentence.level else sentence.heading.index if sentence.heading else -1
