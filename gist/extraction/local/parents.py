"""Parent selection among the categories of one paper."""

import math

import numpy as np
from numpy.typing import NDArray

from gist.embeddings.stem_embeddings import COSINE_SCALE
from gist.extraction.local.phrases import PhraseKind
from gist.extraction.local.shortlist import Mention, SectionFeatures
from gist.numerics.mlp import Features
from gist.text import word_classes
from gist.text.stems import stem_content_words

MAX_PARENT_CANDIDATES = 12  # per category, so that the cost is linear in the length of the section
TOPIC_INDEX = -1
TOPIC_BONUS = 0.5  # log odds: a wrong parent harms a tree more than a missing one
_INTRODUCING_CLASSES = (
    *("example", "divide", "kind", "number", "colon"),
    *("open_bracket", "into", "instrumental", "relative", "contrast"),
)


class ParentFeatures:
    """Features of each mention with each candidate parent. `mentions` are in document order."""

    def __init__(self, section: SectionFeatures, mentions: list[Mention], confidences: NDArray) -> None:
        passage, topic = section.passage, section.topicality.topic.full_name
        self._passage, self._mentions, self._confidences = passage, mentions, confidences
        self._sentences = [passage.get_sentence(mention.phrase.first) for mention in mentions]
        self._topic_similarities = [COSINE_SCALE * float(mention.vector @ topic) for mention in mentions]
        self._sentence_stems = [
            set(" ".join(passage.stem_keys[span.start : span.stop]).split()) for span in passage.spans
        ]
        self._headings = [set(sentence.iter_headings()) for sentence in self._sentences]
        self._mention_features = [self._compute_mention_features(i) for i in range(len(mentions))]

    def get_candidates(self, child: int) -> tuple[list[int], Features]:
        """Return TOPIC_INDEX and the candidate parents of `child`, and their (candidates, features) rows."""

        def get_distance(other: int) -> tuple[bool, int]:
            is_enclosing_heading = self._sentences[other] in self._headings[child]
            return not is_enclosing_heading, child - other if other < child else 2 * (other - child)

        others = [i for i in range(len(self._mentions)) if i != child]
        parents, features = sorted(others, key=get_distance)[:MAX_PARENT_CANDIDATES], self._mention_features
        rows = [[0, *features[child], *features[i], *self._compute_pair_features(i, child)] for i in parents]
        padding = [0] * (len(features[child]) + len(self._compute_pair_features(child, child)))
        return [TOPIC_INDEX, *parents], np.array([[1, *features[child], *padding], *rows], dtype=np.float32)

    def _compute_mention_features(self, i: int) -> list[float]:
        passage, mention, sentence = self._passage, self._mentions[i], self._sentences[i]
        span, phrase = passage.spans[sentence.index], mention.phrase
        preceding_classes = {word.word_class for word in passage.words[span.start : phrase.first]}
        following_classes = {word.word_class for word in passage.words[phrase.last + 1 : span.stop]}
        sentence_count = sum(mention.stems <= sentence_stems for sentence_stems in self._sentence_stems)
        return [
            self._confidences[i],
            self._topic_similarities[i],
            sentence.level > 0,
            phrase.kind == PhraseKind.SHARED_HEAD,
            phrase.first == span.start,
            sentence.index == 0 or passage.paragraphs[sentence.index - 1] != sentence.paragraph,
            sentence.index > 0 and passage.sentences[sentence.index - 1].level > 0,
            bool(sentence.heading),
            bool(preceding_classes & {"example", "divide", "colon"}),
            bool(following_classes & {"example", "divide", "colon", "kind"}),
            passage.words[phrase.last + 1].word_class == word_classes.CITATION,
            bool(passage.topic_matches[phrase.positions].any()),
            passage.topic_matches[span.start : phrase.first].any(axis=0) @ passage.topic_weights,
            mention.name.endswith(" methods") or "-based" in mention.name,
            min(len(mention.stems), 4) / 3,
            math.log1p(sentence_count) / 2,
        ]

    def _compute_pair_features(self, parent: int, child: int) -> list[float]:
        parent_mention, child_mention = self._mentions[parent], self._mentions[child]
        parent_stems, child_stems = parent_mention.stems, child_mention.stems
        parent_sentence, child_sentence = self._sentences[parent], self._sentences[child]
        is_same_sentence, is_parent_first = parent_sentence is child_sentence, parent < child
        phrases = sorted((parent_mention.phrase, child_mention.phrase), key=lambda phrase: phrase.first)
        classes_between = (
            {word.word_class for word in self._passage.words[phrases[0].last + 1 : phrases[1].first]}
            if is_same_sentence
            else set()
        )
        preceding_words = self._passage.words[
            self._passage.spans[child_sentence.index].start : child_mention.phrase.first
        ]
        name_shapes = [
            ("-based" in m.name, m.name.rpartition(" ")[2].lower()) for m in (parent_mention, child_mention)
        ]
        return [
            is_parent_first,
            child_sentence.heading is parent_sentence,
            parent_sentence in self._headings[child],
            is_same_sentence and is_parent_first,
            is_same_sentence and not is_parent_first,
            is_same_sentence and classes_between <= word_classes.SEPARATORS,
            *(is_parent_first and word_class in classes_between for word_class in _INTRODUCING_CLASSES),
            is_parent_first and parent_sentence.paragraph == child_sentence.paragraph,
            parent_sentence.heading is child_sentence.heading,
            parent_sentence.level > 0 and parent_sentence.level == child_sentence.level,
            child_sentence.index - parent_sentence.index == 1,
            math.log1p(abs(child_sentence.index - parent_sentence.index)) / 2,
            parent == child - 1,
            math.log1p(abs(child - parent)) / 2,
            is_parent_first and self._is_interrupted(parent, child),
            parent_stems < child_stems,
            child_stems < parent_stems,
            len(parent_stems & child_stems) / len(parent_stems),
            parent_stems <= {stem for word in preceding_words for stem in stem_content_words(word.lower)},
            len(parent_stems & self._sentence_stems[child_sentence.index]) / len(parent_stems),
            len(parent_stems & self._sentence_stems[max(child_sentence.index - 1, 0)]) / len(parent_stems),
            name_shapes[0][0] and name_shapes[1][0],
            name_shapes[0][1] == name_shapes[1][1],
            COSINE_SCALE * float(parent_mention.vector @ child_mention.vector),
        ]

    def _is_interrupted(self, parent: int, child: int) -> bool:
        """Return whether another mention starts a sentence between `parent` and `child`."""
        starts = (
            self._passage.spans[sentence.index].start for sentence in self._sentences[parent + 1 : child]
        )
        return any(
            mention.phrase.first <= start + 1
            for mention, start in zip(self._mentions[parent + 1 : child], starts, strict=True)
        )


def select_parents(candidates: list[list[int]], logits: list[NDArray]) -> list[int]:
    """Return the parent of each child, chosen greedily by probability without creating a cycle."""
    logits = [
        scores + TOPIC_BONUS * (np.array(indices) == TOPIC_INDEX)
        for indices, scores in zip(candidates, logits, strict=True)
    ]
    choices = [
        (float(np.logaddexp.reduce(scores) - score), child, parent)
        for child, (parents, scores) in enumerate(zip(candidates, logits, strict=True))
        for parent, score in zip(parents, scores, strict=True)
    ]
    parent_by_child: dict[int, int] = {}
    for _, child, parent in sorted(choices):
        ancestor = parent
        while ancestor in parent_by_child:
            ancestor = parent_by_child[ancestor]
        if child not in parent_by_child and ancestor != child:
            parent_by_child[child] = parent
    return [parent_by_child[child] for child in range(len(candidates))]
