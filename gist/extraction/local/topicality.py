"""Features of each sentence's relevance to the topic.

The scorers' weights are positional: do not reorder the columns.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gist.embeddings.stem_embeddings import COSINE_SCALE, DIMENSION, DISTILLED_DIMENSION, embed_stems
from gist.extraction.local.passage import Passage
from gist.numerics.arrays import Vectors
from gist.numerics.mlp import Features
from gist.numerics.vectors import normalize_rows
from gist.text import word_classes


@dataclass(frozen=True)
class TopicVectors:
    """Embeddings of the topic's name and of its parts.

    A text on "language models" is similar to "efficient language models", but not to "efficient".
    """

    full_name: Vectors  # (dimension,)
    words: Vectors  # (words, dimension), in the order of the passage's topic stems
    leave_one_out: Vectors  # (words, dimension): the name without each word
    rarest_index: int

    @classmethod
    def from_passage(cls, passage: Passage) -> TopicVectors:
        words = np.array([embed_stems((stem,)) for stem in passage.topic_stems])
        full_name = words.sum(axis=0)
        return cls(
            normalize_rows(full_name),
            normalize_rows(words),
            normalize_rows(full_name - words),
            int(passage.topic_weights.argmax()),
        )

    def compute_similarities(self, vectors: Vectors) -> NDArray:
        """Return (vectors, 7) similarities of `vectors` to the topic."""
        full_name, words = vectors @ self.full_name, vectors @ self.words.T
        gain = full_name - (vectors @ self.leave_one_out.T).max(axis=1)
        columns = [full_name, words.min(1), words.max(1), words[:, self.rarest_index], 2 * gain]
        columns += [
            normalize_rows(vectors[:, DISTILLED_DIMENSION:])
            @ normalize_rows(topic_vector[DISTILLED_DIMENSION:])
            for topic_vector in (self.full_name, self.words[self.rarest_index])
        ]
        return COSINE_SCALE / 2 * np.column_stack(columns)


@dataclass(frozen=True)
class Topicality:
    topic: TopicVectors
    # (7, sentences, dimension): sentence, paragraph, block, section, heading, title, abstract
    context_vectors: Vectors
    features: Features  # (sentences, features)

    @classmethod
    def from_passage(cls, passage: Passage) -> Topicality:
        topic = TopicVectors.from_passage(passage)
        groups = [np.array(passage.paragraphs), np.array(passage.blocks), np.zeros(len(passage.blocks))]
        groups = [np.unique(group, return_inverse=True)[1] for group in groups]
        sentence_vectors = normalize_rows(np.add.reduceat(passage.vectors, passage.sentence_starts))
        title = normalize_rows(embed_stems(passage.title_stems))
        abstract = normalize_rows(sum(map(embed_stems, passage.summary_stems), np.zeros(DIMENSION)))
        pooled = [normalize_rows(_sum_by_group(sentence_vectors, group)) for group in groups]
        paper_vectors = [np.broadcast_to(vector, sentence_vectors.shape) for vector in (title, abstract)]
        context_vectors = np.array(
            [sentence_vectors, *pooled, _get_heading_values(sentence_vectors, passage), *paper_vectors],
            dtype=np.float32,
        )
        cosines = [vectors @ topic.full_name for vectors in pooled[:2]]
        relative_cosines = [
            *(_max_by_group(sentence_vectors @ topic.full_name, group) for group in groups),
            *(2 * (cosine - cosine.max()) for cosine in cosines),
            *(vectors @ vector for vectors in pooled[:2] for vector in (title, abstract)),
        ]
        features: list[NDArray] = [
            *map(topic.compute_similarities, context_vectors),
            COSINE_SCALE / 2 * np.column_stack(relative_cosines),
            _compute_match_features(passage, groups),
            _compute_word_similarity_features(passage, topic, groups),
        ]
        return cls(topic, context_vectors, np.hstack(features, dtype=np.float32))


def _compute_word_similarity_features(
    passage: Passage, topic: TopicVectors, groups: list[NDArray]
) -> NDArray:
    """Return features of the best word similarity to each topic word, in and around each sentence."""
    similarities = np.maximum(normalize_rows(passage.vectors) @ topic.words.T, passage.topic_matches)
    sentence_maxima = np.maximum.reduceat(similarities, passage.sentence_starts)
    means = [
        _sum_by_group(sentence_maxima, group) / _sum_by_group(np.ones((len(sentence_maxima), 1)), group)
        for group in groups
    ]
    columns = []
    for maxima in (sentence_maxima, _get_heading_values(sentence_maxima, passage), *means):
        columns += [maxima.min(axis=1), maxima @ passage.topic_weights, maxima[:, topic.rarest_index]]
    return 2 * np.column_stack(columns)


def _compute_match_features(passage: Passage, groups: list[NDArray]) -> NDArray:
    """Return features of exact matches of the topic's words, in and around each sentence."""
    matches = np.logical_or.reduceat(passage.topic_matches, passage.sentence_starts)
    coverage = matches @ passage.topic_weights
    is_heading = np.array([sentence.level > 0 for sentence in passage.sentences])
    citation_counts = np.add.reduceat(
        [int(word.word_class == word_classes.CITATION) for word in passage.words], passage.sentence_starts
    )
    columns = [
        coverage,
        np.convolve(coverage, [0.5, 0, 0.5])[1:-1],
        _get_heading_values(coverage, passage),
        is_heading,
        [max((coverage[h.index] for h in s.iter_headings()), default=0) for s in passage.sentences],
        np.array(passage.blocks) >= 0,
    ]
    for group in groups:
        size = _sum_by_group(np.ones(len(coverage)), group)
        counts = _sum_by_group(matches.astype(float), group)
        columns += [
            _max_by_group(coverage, group),
            _sum_by_group(coverage, group) / size,
            coverage[np.unique(group, return_index=True)[1]][group],
            np.sqrt(counts.min(axis=1) / size),
            (counts > 0) @ passage.topic_weights,
            np.log(size) / 3,
            np.log1p(_sum_by_group(citation_counts, group)) / 3,
        ]
    summary = passage.find_topic_matches(passage.summary)
    in_title = np.array([word.start < len(passage.title) for word in passage.summary], dtype=bool)
    paper_features = [
        summary.any(axis=0) @ passage.topic_weights,
        summary[in_title].any(axis=0) @ passage.topic_weights,
        np.log1p(summary.sum(axis=0).min(initial=20)) / 2,
        (coverage * is_heading).max(),
        np.log1p(len(passage.topic_weights)) - 1,
        2 * passage.is_out_of_domain,
    ]
    return np.column_stack([*columns, np.tile(paper_features, (len(coverage), 1))])


def _sum_by_group(values: NDArray, group: NDArray) -> NDArray:
    """Return, for each sentence, the sum of `values` over its `group`."""
    totals = np.zeros((group.max() + 1, *values.shape[1:]), dtype=values.dtype)
    np.add.at(totals, group, values)
    return totals[group]


def _max_by_group(values: NDArray, group: NDArray) -> NDArray:
    maxima = np.zeros(group.max() + 1)
    np.maximum.at(maxima, group, values)
    return maxima[group]


def _get_heading_values(values: NDArray, passage: Passage) -> NDArray:
    """Return, for each sentence, the row of `values` of its heading, or zeros."""
    return np.concatenate([values, np.zeros_like(values[:1])])[passage.blocks]
