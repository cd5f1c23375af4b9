"""The shortlist of mentions, their features for the final scorer, and the selection among them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from gist.embeddings.stem_embeddings import COSINE_SCALE, embed_stems
from gist.extraction.local.lexical_features import compute_lexical_features
from gist.extraction.local.naming import build_name_words, format_name, get_name_stems
from gist.extraction.local.passage import Passage
from gist.extraction.local.phrases import Phrase, PhraseKind, find_phrases
from gist.extraction.local.topicality import Topicality
from gist.numerics.arrays import Vectors
from gist.numerics.mlp import Features, Network
from gist.numerics.vectors import normalize_rows

MIN_SHORTLIST_SCORE = 0.025
BASE_SHORTLIST_SIZE = 20
SENTENCES_PER_EXTRA_MENTION = 3
LIMIT_UNIT_CHARACTERS = 60_000  # the next two limits apply per this many characters of a section
MAX_MENTIONS = 120
MAX_PHRASES = 20_000  # twice the density of prose; only a list of nouns reaches it


def scale_limit(limit: int, passage: Passage) -> int:
    """Return `limit` times the length of `passage` in units of LIMIT_UNIT_CHARACTERS, rounded up."""
    return limit * math.ceil(len(passage.text) / LIMIT_UNIT_CHARACTERS)


@dataclass(frozen=True)
class SectionFeatures:
    """The phrases and features of a section, before any scorer runs."""

    passage: Passage
    phrases: list[Phrase]
    lexical_features: Features
    topicality: Topicality

    @classmethod
    def from_passage(cls, passage: Passage) -> SectionFeatures | None:
        if not (phrases := find_phrases(passage)[: scale_limit(MAX_PHRASES, passage)]):
            return None
        return cls(
            passage, phrases, compute_lexical_features(passage, phrases), Topicality.from_passage(passage)
        )

    @property
    def sentence_indices(self) -> NDArray[np.intp]:
        """The sentence index of each phrase."""
        return self.passage.sentence_indices[[phrase.first for phrase in self.phrases]]


@dataclass(frozen=True, eq=False)
class Mention:
    """The best-scoring occurrence of a name in a section."""

    phrase: Phrase
    name: str
    stems: frozenset[str]
    vector: Vectors

    @classmethod
    def from_phrase(cls, passage: Passage, phrase: Phrase) -> Mention | None:
        """Return None if `phrase` only restates the topic."""
        if not (words := build_name_words(passage, phrase)):
            return None
        vector = normalize_rows(
            np.sum([embed_stems(passage.get_expanded_stems(word)) for word in words], axis=0)
        )
        return cls(phrase, format_name(passage, words), get_name_stems(passage, words), vector)

    def overlaps(self, other: Mention) -> bool:
        return self.phrase.first <= other.phrase.last and other.phrase.first <= self.phrase.last


def build_shortlist(
    section: SectionFeatures, category_logits: NDArray, relevance_scorer: Network
) -> tuple[list[Mention], Features]:
    """Return the shortlisted mentions and their (mentions, features) input to the final scorer."""
    passage, topicality, sentence_indices = section.passage, section.topicality, section.sentence_indices
    relevance_logits = relevance_scorer(topicality.features)[sentence_indices, 0]
    scores = expit(category_logits) * (0.1 + 0.9 * expit(relevance_logits))
    entries = _collect_mentions(section, scores)
    if not entries:
        return [], np.empty((0, 0), dtype=np.float32)
    mentions, rows_by_mention = map(list, zip(*entries, strict=True))
    rows = [rows[0] for rows in rows_by_mention]
    vectors = np.array([mention.vector for mention in mentions])
    score_columns = [category_logits / 2, relevance_logits / 2, np.log(scores + 1e-4) / 2, 3 * scores]
    features: list[ArrayLike] = [
        np.column_stack(score_columns)[rows],
        [(2 * scores[rows[1:]].sum(), relevance_logits[rows].max() / 2) for rows in rows_by_mention],
        [_compute_name_features(passage, mention) for mention in mentions],
        _compute_peer_features(passage, mentions, scores[rows]),
        topicality.topic.compute_similarities(vectors),
        COSINE_SCALE
        * np.einsum("smw,mw->ms", topicality.context_vectors[:, sentence_indices[rows]], vectors),
        topicality.features[sentence_indices[rows]],
    ]
    return mentions, np.hstack(features, dtype=np.float32)


def select_mentions(mentions: list[Mention], confidences: NDArray, min_confidence: float) -> list[int]:
    """Greedily select non-overlapping `mentions` by confidence. Return their indices in document order."""
    selected: list[int] = []
    for i in np.argsort(-confidences, kind="stable"):
        if confidences[i] >= min_confidence and not any(mentions[i].overlaps(mentions[j]) for j in selected):
            selected.append(int(i))
    return sorted(selected, key=lambda i: mentions[i].phrase.first)


def _collect_mentions(section: SectionFeatures, scores: NDArray) -> list[tuple[Mention, list[int]]]:
    """Return each name's best mention and the rows of all its phrases, by descending score."""
    passage = section.passage
    max_mentions = min(
        BASE_SHORTLIST_SIZE + len(passage.sentences) // SENTENCES_PER_EXTRA_MENTION,
        scale_limit(MAX_MENTIONS, passage),
    )
    entries_by_stems: dict[frozenset[str], tuple[Mention, list[int]]] = {}
    for row in np.argsort(-scores, kind="stable"):
        if scores[row] < MIN_SHORTLIST_SCORE or len(entries_by_stems) == max_mentions:
            break
        if mention := Mention.from_phrase(passage, section.phrases[row]):
            entries_by_stems.setdefault(mention.stems, (mention, []))[1].append(row)
    return list(entries_by_stems.values())


def _compute_name_features(passage: Passage, mention: Mention) -> list[float]:
    topic_matches = passage.topic_matches[mention.phrase.positions]
    return [
        *(mention.phrase.kind == kind for kind in PhraseKind),
        min(len(mention.stems), 6) / 3,
        len(mention.stems) == 1,
        any(passage.words[i].has_internal_capital for i in mention.phrase.positions),
        " " not in mention.name,
        mention.name.endswith(" methods"),
        topic_matches.any(axis=0) @ passage.topic_weights,
        topic_matches[0].any(),
        topic_matches[-1].any(),
        float(np.linalg.norm(embed_stems(tuple(sorted(mention.stems))))) / 2,  # small for frequent words
    ]


def _compute_peer_features(passage: Passage, mentions: list[Mention], scores: NDArray) -> NDArray:
    """Return features relative to the other mentions.

    A true category has high-scoring siblings, and no overlapping mention that scores higher.
    """
    first, last = np.array([mention.phrase[1:3] for mention in mentions]).T
    is_other = ~np.eye(len(mentions), dtype=bool)
    overlap = (first[:, None] <= last) & (first <= last[:, None]) & is_other
    disjoint = is_other & ~overlap
    is_subset = np.array([[a.stems < b.stems for b in mentions] for a in mentions])
    sentence = passage.sentence_indices[first]
    paragraph = np.array(passage.paragraphs)[sentence]
    heads = np.array([mention.name.rpartition(" ")[2].lower() for mention in mentions])
    is_heading = np.array([mention.phrase.kind == PhraseKind.HEADING for mention in mentions])
    vectors = np.array([mention.vector for mention in mentions])
    cosines = vectors @ vectors.T
    relations = [
        overlap,
        is_subset,
        is_subset.T,
        disjoint & (sentence[:, None] == sentence),
        disjoint & (paragraph[:, None] == paragraph),
        disjoint & (heads[:, None] == heads),
        disjoint & (np.array(passage.blocks)[sentence, None] == sentence) & is_heading,
        disjoint * cosines,
        disjoint * (cosines > 0.75),
    ]
    return np.column_stack(
        [
            *(2 * (relation * scores).max(axis=1) for relation in relations),
            COSINE_SCALE * (disjoint * cosines) @ scores / scores.sum(),
            (overlap * scores).max(axis=1) > scores,
            np.log1p(np.arange(len(mentions))) / 2,
            np.full(len(mentions), np.log1p(scores.sum())),
        ]
    )
