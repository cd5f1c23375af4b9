"""Compose names from phrases: "A", "A and B", "A for B", "A: B" or "A, B and C"."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gist.numerics.arrays import Vectors
from gist.numerics.vectors import normalize_rows
from gist.programme.grouping import Matrix
from gist.programme.phrases import Phrase
from gist.text.search_terms import extract_terms

MATCH_THRESHOLD = 0.45  # a paper with a higher match is about the phrase
_MAX_NAMES = 30
_NAME_LENGTH_LIMIT = 66
_SYNONYM_COSINE = 0.7
_COST_BY_PHRASE_COUNT = {1: 0.0, 2: 0.04, 3: 0.13}
_MAX_LIST_PHRASES = 12  # only the top phrases are combined into lists of three

PrepositionCounts = Mapping[tuple[str, str], Counter[str]]
"""Counts of the prepositions between each pair of head nouns in a group's papers."""


@dataclass(frozen=True, slots=True)
class ScoredName:
    text: str
    stems: frozenset[str]
    vector: Vectors
    score: float


@dataclass(frozen=True)
class CandidatePhrases:
    """A group's candidate phrases, with the match of each paper to each phrase."""

    phrases: Sequence[Phrase]
    vectors: Vectors
    match: Matrix  # (papers, phrases) in [0, 1]
    name_scores: Matrix  # (phrases,) quality as a name, independent of the match
    prepositions: PrepositionCounts

    def compose_names(self, list_cost: float = _COST_BY_PHRASE_COUNT[3]) -> list[ScoredName]:
        """Return up to `_MAX_NAMES` names, best first. `list_cost` is the penalty for three phrases."""
        means = self.match.mean(axis=0)
        order = np.argsort(-(means + self.name_scores), kind="stable").tolist()
        scored: list[tuple[float, tuple[int, ...]]] = []
        for size, cost in (_COST_BY_PHRASE_COUNT | {3: list_cost}).items():
            if choices := list(combinations(order[:_MAX_LIST_PHRASES] if size == 3 else order, size)):
                scored += zip((self._score_choices(np.array(choices)) - cost).tolist(), choices, strict=True)
        names: list[ScoredName] = []
        for score, choice in sorted(scored, reverse=True):
            parts = sorted(choice, key=lambda index: -means[index])
            if len(text := self._join_phrases(parts)) in range(1, _NAME_LENGTH_LIMIT):
                stems = frozenset().union(*(self.phrases[index].stems for index in parts))
                names.append(ScoredName(text, stems, normalize_rows(self.vectors[parts].sum(axis=0)), score))
            if len(names) == _MAX_NAMES:
                break
        return names

    def _score_choices(self, choices: np.ndarray) -> Matrix:
        """Return (choices,) scores for (choices, phrases) indexes, mainly by each paper's best match."""
        match, name_scores = self.match[:, choices], self.name_scores[choices]
        scores = 0.75 * match.max(axis=2).mean(axis=0) + 0.25 * match.mean(axis=(0, 2))
        is_word = np.array([" " not in phrase.text for phrase in self.phrases])[choices]
        # The lowest-scoring phrase has extra weight, and single words are penalised as uninformative.
        single_word_penalty = 0.09 / choices.shape[1] * is_word.all(axis=1)
        return scores + (name_scores.mean(axis=1) + name_scores.min(axis=1)) / 2 - single_word_penalty

    def _join_phrases(self, parts: list[int]) -> str:
        """Join the phrases at the indexes `parts` into a name, or return "" if they are redundant."""
        texts = [self.phrases[index].text for index in parts]
        if len(parts) == 1:
            return texts[0]
        heads = {text.rpartition(" ")[2] for text in texts}
        has_common_head = len(heads) == 1 and all(" " in text for text in texts)
        # "Scalar and Vector Fields", but not "Text and Zero-Shot Intent Classification".
        has_common_head &= len({(len(extract_terms(text)), text.count(" ")) for text in texts}) == 1
        shared_stems = set(extract_terms(texts[0].split()[-1])) if has_common_head else set()
        if any(self._is_redundant(left, right, shared_stems) for left, right in combinations(parts, 2)):
            return ""
        if has_common_head:
            texts = [*(text.rpartition(" ")[0] for text in texts[:-1]), texts[-1]]
        elif len(parts) == 2 and (linked_name := next(self._iter_linked_names(*parts), None)):
            return linked_name
        return "" if any(" and " in text for text in texts) else f"{', '.join(texts[:-1])} and {texts[-1]}"

    def _is_redundant(self, left: int, right: int, shared_stems: set[str]) -> bool:
        # Compare five-letter prefixes, so that "summaries" matches "summarization".
        first, second = (
            {stem[:5] for stem in self.phrases[index].stems - shared_stems} for index in (left, right)
        )
        similarity = self.vectors[left] @ self.vectors[right]
        return bool(first & second) or similarity > _SYNONYM_COSINE + 0.1 * bool(shared_stems)

    def _iter_linked_names(self, left: int, right: int) -> Iterator[str]:
        """Yield "A for B" and "A: B" names, if most papers that match `right` also match `left`."""
        is_match = self.match > MATCH_THRESHOLD
        joint_count = (is_match[:, left] & is_match[:, right]).sum()
        if joint_count < max(2, 0.7 * is_match[:, right].sum()):
            return
        theme, focus = self.phrases[left], self.phrases[right]
        for first, second in ((focus, theme), (theme, focus)):
            if prepositions := self.prepositions.get((first.head, second.head)):
                yield f"{first.text} {prepositions.most_common(1)[0][0]} {second.text}"
        if is_match[:, left].mean() > 0.8 and " " in theme.text and theme.paper_count > 2 * focus.paper_count:
            yield f"{theme.text}: {focus.text}"
