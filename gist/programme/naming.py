"""Generate unique names for groups of papers from their distinctive phrases."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
from scipy import sparse

from gist.programme.composing import MATCH_THRESHOLD, CandidatePhrases, PrepositionCounts, ScoredName
from gist.programme.grouping import Labels, Matrix
from gist.programme.phrases import Phrase, extract_phrases, iter_preposition_links
from gist.programme.similarity import PaperSimilarity
from gist.progress import Progress, ignore_progress
from gist.text.cleaning import normalize_name
from gist.text.search_terms import extract_terms
from gist.text.stop_words import GENERIC_NOUNS
from gist.text.tfidf import build_count_matrix, compute_idf

_MAX_ENCODED_PHRASES, _MAX_COMPOSED_PHRASES = 32, 20  # per group
_SEMANTIC_WEIGHT = 0.6  # in a paper's match to a phrase; the lexical match has the remaining weight
_GUIDE_BONUS = 0.2  # for a matching label of the guide taxonomy
_FULL_MATCH_COSINE = 0.4  # a phrase-paper cosine that counts as a match of 1
_NEAR_DUPLICATE_COSINE = 0.85  # two names with a higher cosine are near-duplicates
_GENERIC_FRACTION = 0.25  # a stem in a larger fraction of the papers is generic
_MIN_TRACK_SIZE = 15  # from this many papers, a list of three phrases has a lower penalty


class NameGenerator:
    def __init__(
        self, similarity: PaperSimilarity, concepts: Sequence[Sequence[Phrase]] | None = None
    ) -> None:
        """`concepts` holds each paper's labels in a guide taxonomy; matching labels are preferred."""
        self._similarity, papers = similarity, similarity.papers
        self._concepts = concepts or [()] * len(papers)
        self._phrases = extract_phrases(papers)
        self._links = [list(iter_preposition_links(paper)) for paper in papers]
        self._columns: dict[str, int] = {}
        # A stem has presence 1 in a title, and by its frequency in an abstract. Acronyms are expanded.
        texts = [extract_terms(paper.title) * 4 + extract_terms(paper.abstract) for paper in papers]
        acronyms = {
            stem: sorted(phrase.stems)
            for phrase in set().union(*self._phrases)
            for stem in extract_terms(phrase.text)
            if phrase.text.isalpha()
        }
        expanded = ((word for stem in text for word in acronyms.get(stem, [stem])) for text in texts)
        self._presence = build_count_matrix(expanded, self._columns)
        self._presence.data = np.sqrt(np.minimum(self._presence.data / 4, 1))
        document_frequency = np.bincount(self._presence.indices, minlength=len(self._columns) + 1)
        self._idf_weights = np.sqrt(compute_idf(len(papers), document_frequency))
        max_frequency = max(_GENERIC_FRACTION * len(papers), _MIN_TRACK_SIZE)
        self._generic_stems = {
            stem for stem, index in self._columns.items() if document_frequency[index] > max_frequency
        }
        self._generic_stems.update(extract_terms(" ".join(GENERIC_NOUNS)))

    def choose_unique_names(
        self,
        groups: Sequence[Sequence[str]],
        noun: str,
        reserved_names: Sequence[str] = (),
        progress: Progress = ignore_progress,
    ) -> list[str]:
        """Return a unique name per group of paper ids; the highest-scoring group gets a contested name."""
        options = []
        for done, group in enumerate(groups):
            progress(f"Naming the {noun.lower()}s", done, len(groups))
            options.append(self.suggest_names(group))
        names = _assign_names(options, reserved_names)
        used = set(map(normalize_name, [*reserved_names, *names.values()]))
        for index, candidates in enumerate(options):
            if index not in names:
                numbered = (
                    f"{candidates[0].text} {n + 1}" if candidates else f"{noun} {n}" for n in count(1)
                )
                names[index] = next(text for text in numbered if normalize_name(text) not in used)
                used.add(normalize_name(names[index]))
        return [names[index] for index in range(len(groups))]

    def suggest_names(self, group: Iterable[str]) -> list[ScoredName]:
        """Return candidate names for the papers `group`, best first."""
        rows = self._similarity.get_rows(group)
        labels = Counter(concept for row in rows for concept in self._concepts[row])
        labels = Counter({concept: n for concept, n in labels.items() if n >= min(len(rows) / 2, 6)})
        phrases = list(dict.fromkeys([*labels, *(phrase for row in rows for phrase in self._phrases[row])]))
        if not phrases:
            return []
        all_matches = self._compute_lexical_match(phrases)
        lexical_match = all_matches[rows].toarray()
        specificity = _compute_specificity(all_matches, len(rows))
        lexical_match *= specificity
        has_label = np.zeros_like(lexical_match)
        for index, concept in enumerate(labels):
            has_label[:, index] = [concept in self._concepts[row] for row in rows]
        paper_counts = Counter(phrase for row in rows for phrase in self._phrases[row]) + labels
        name_scores = np.array([self._score_phrase(phrase, paper_counts[phrase]) for phrase in phrases])
        name_scores -= 0.2 * (1 - specificity) + 0.12 * (
            (np.maximum(lexical_match, has_label) > MATCH_THRESHOLD * specificity).sum(axis=0) < 2
        )
        coverage = np.maximum(lexical_match, has_label).mean(axis=0)
        best = np.argsort(-(coverage + name_scores), kind="stable")[:_MAX_ENCODED_PHRASES]
        vectors = self._similarity.encoder.encode([phrases[index].text.lower() for index in best])
        semantic_match = (self._similarity.embeddings[rows] @ vectors.T / _FULL_MATCH_COSINE).clip(0, 1)
        # A concept needs a semantic match, not a lexical one; this excludes "Computing Methodologies".
        label_match = has_label[:, best] * semantic_match**2
        surface_match = np.where(best < len(labels), label_match, lexical_match[:, best])
        match = (1 - _SEMANTIC_WEIGHT) * surface_match + _SEMANTIC_WEIGHT * semantic_match
        name_scores[best] += _GUIDE_BONUS * label_match.mean(axis=0)
        totals = match.mean(axis=0) + name_scores[best]
        retained = np.argsort(-totals, kind="stable")[:_MAX_COMPOSED_PHRASES]
        phrases, name_scores = [phrases[index] for index in best[retained]], name_scores[best[retained]]
        candidates = CandidatePhrases(
            phrases, vectors[retained], match[:, retained], name_scores, self._count_prepositions(rows)
        )
        is_track = len(rows) >= _MIN_TRACK_SIZE
        return candidates.compose_names(list_cost=0.05) if is_track else candidates.compose_names()

    def _score_phrase(self, phrase: Phrase, group_frequency: int) -> float:
        """Score `phrase` as a name, preferring frequent terms of two or three words."""
        word_count = len(phrase.text.split())
        score = 0.05 * math.log(min(max(phrase.title_count, 0.6), 4))
        score += 0.04 * math.log(min(phrase.paper_count, 4))
        is_generic = phrase.stems <= self._generic_stems
        score -= 0.03 * (word_count > 3) + 0.06 * (group_frequency < 2) + 0.15 * is_generic
        if word_count == 1:
            # A long word is usually a subject ("morphology"), a short one a concrete noun ("lines").
            length_penalty = 0.012 * max(10 - len(phrase.text), 0)
            score -= 0.04 + length_penalty + 0.3 * max(0.35 - phrase.standalone_fraction, 0)
        return score - 0.03 * (not phrase.stems.issuperset(extract_terms(phrase.text)))  # an acronym

    def _count_prepositions(self, rows: Labels) -> PrepositionCounts:
        counts: dict[tuple[str, str], Counter[str]] = {}
        for left, preposition, right in (link for row in rows for link in self._links[row]):
            counts.setdefault((left, right), Counter())[preposition] += 1
        return counts

    def _compute_lexical_match(self, phrases: list[Phrase]) -> sparse.csr_array:
        """Return (all papers, phrases) in [0, 1]: the squared IDF-weighted presence of a phrase's stems."""
        unknown_column = len(self._columns)
        columns = [
            [self._columns.get(stem, unknown_column) for stem in sorted(phrase.stems)] for phrase in phrases
        ]
        weights = np.concatenate(
            [self._idf_weights[phrase] / self._idf_weights[phrase].sum() for phrase in columns]
        )
        csr_parts = (weights, np.concatenate(columns), np.cumsum([0, *map(len, columns)]))
        return (self._presence @ sparse.csr_array(csr_parts, (len(phrases), unknown_column + 1)).T).power(2)


def _compute_specificity(lexical_match: sparse.csr_array, group_size: int) -> Matrix:
    """Return (phrases,) in [0, 1]; lower if far more than `group_size` papers match the phrase."""
    total = lexical_match.shape[0] + 1
    document_frequency = np.maximum((lexical_match > MATCH_THRESHOLD).sum(axis=0), 1)
    return (np.log(total / document_frequency) / np.log(total / min(3 * group_size, total / 2))).clip(0, 1)


def _assign_names(options: list[list[ScoredName]], reserved_names: Sequence[str]) -> dict[int, str]:
    """Assign names greedily by score; requeue a near-duplicate of an assigned name with a penalty."""
    queue = [
        (-name.score, index, rank, False)
        for index, names in enumerate(options)
        for rank, name in enumerate(names)
    ]
    heapq.heapify(queue)
    used = {frozenset(extract_terms(text)) for text in reserved_names}
    assigned_names: list[ScoredName] = []
    text_by_group: dict[int, str] = {}
    while queue:
        cost, index, rank, is_penalized = heapq.heappop(queue)
        if index in text_by_group or (name := options[index][rank]).stems in used:
            continue
        if not is_penalized and any(_is_near_duplicate(name, other) for other in assigned_names):
            heapq.heappush(queue, (cost + 0.12, index, rank, True))
        else:
            text_by_group[index] = name.text
            used.add(name.stems)
            assigned_names.append(name)
    return text_by_group


def _is_near_duplicate(left: ScoredName, right: ScoredName) -> bool:
    differing_stem_count = len(left.stems ^ right.stems)
    threshold = _NEAR_DUPLICATE_COSINE if differing_stem_count > 1 else 0.8
    return differing_stem_count <= 4 and float(left.vector @ right.vector) > threshold
