"""Rank parents for terms in one taxonomy."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_reference_encoder
from gist.errors import GistError
from gist.placement.candidates import CandidateParents, TermEmbeddings, concept_to_term, remove_concepts
from gist.placement.choices import ParentChooser, get_candidate_key
from gist.placement.features import Features, compute_features
from gist.placement.lorex import CHUNK_SIZE, MAX_CHUNKS
from gist.placement.network import Array
from gist.placement.paths import get_label_path
from gist.placement.ranker import Ranker, fit_ranker, iter_feature_batches
from gist.placement.reasons import list_reasons
from gist.placement.values import Parent, Suggestion, Term
from gist.progress import Progress, ignore_progress
from gist.taxonomy.model import Taxonomy, has_synthetic_root
from gist.text.keys import make_name_key

MAX_CONCEPTS = 20_000
MAX_LLM_CANDIDATES = MAX_CHUNKS * CHUNK_SIZE
_ENCODE_BATCH_SIZE = 100


class Placer:
    """The constructor fits the ranker. `encoder` should be a `CachingEncoder`."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        encoder: Encoder,
        seed: int = 0,
        progress: Progress = ignore_progress,
        general: Ranker | None = None,
    ) -> None:
        concepts = taxonomy.concepts.values()
        terms = [concept_to_term(concept) for concept in concepts]
        if len(terms) > MAX_CONCEPTS:
            raise GistError(
                f"The taxonomy has {len(terms):,} concepts; placement takes {MAX_CONCEPTS:,}. Use a branch."
            )
        for start in range(0, len(terms), _ENCODE_BATCH_SIZE):  # fills the cache first, to report progress
            progress("Reading the taxonomy", start, len(terms))
            TermEmbeddings.from_terms(terms[start : start + _ENCODE_BATCH_SIZE], encoder)
        self.taxonomy = taxonomy
        self._ranker = fit_ranker(taxonomy, encoder, seed, progress, general)
        self._candidates = CandidateParents(taxonomy, encoder)
        self._excluded = {taxonomy.root} if has_synthetic_root(taxonomy) else set()
        self._ids_by_name = {make_name_key(name): c.id for c in concepts for name in c.synonyms}
        self._ids_by_name |= {make_name_key(concept.label): concept.id for concept in concepts}

    def suggest_parents(
        self, terms: Sequence[Term], count: int, progress: Progress = ignore_progress
    ) -> list[Suggestion]:
        suggestions: list[Suggestion] = []
        for batch, by_name in iter_feature_batches(self._candidates, terms):
            progress("Ranking parents", len(suggestions), len(terms))
            logits = self._ranker.compute_logits(self._candidates, batch, by_name)
            for row, term in enumerate(batch):
                existing = self._ids_by_name.get(make_name_key(term.label))
                excluded = self._excluded | self._get_excluded_subtree(term, existing)
                parents = tuple(_rank_parents(self._candidates, by_name, row, logits[row], excluded, count))
                suggestions.append(
                    Suggestion(term, parents, existing=existing, note=self._describe_existing(existing))
                )
        return suggestions

    def rank_other_parents(
        self, concept: str, count: int, rejected: Collection[str] = ()
    ) -> tuple[Parent, ...]:
        """Rank alternative parents for `concept`, in the taxonomy without it and its descendants."""
        if concept == self.taxonomy.root:
            raise GistError(f"“{self.taxonomy.label(concept)}” is the root, which has no parent.")
        pruned = remove_concepts(self.taxonomy, {concept} | self.taxonomy.get_descendants(concept))
        candidates = CandidateParents(pruned, self._candidates.encoder)
        terms = [concept_to_term(self.taxonomy.concepts[concept])]
        by_name = compute_features(candidates, terms)
        (logits,) = self._ranker.compute_logits(candidates, terms, by_name)
        excluded = {*self._excluded, *self.taxonomy.parents[concept], *rejected}
        return tuple(_rank_parents(candidates, by_name, 0, logits, excluded, count))

    def apply_llm_choice(self, suggestion: Suggestion, chooser: ParentChooser, trust: float) -> Suggestion:
        """Multiply the score of the LLM's choice by `trust`, and re-rank. Raise the errors of `chooser`."""
        choice = chooser.choose_parent(self.taxonomy, suggestion)
        if choice.parent is None:
            return replace(suggestion, method="undecided", note="The language model settled on no parent.")
        chosen = next(parent for parent in suggestion.parents if get_candidate_key(parent) == choice.parent)
        reason = f"The language model chose it, and validated its path by {choice.method}."
        boosted = replace(chosen, score=chosen.score * trust, reasons=(reason, *chosen.reasons))
        total = 1 + boosted.score - chosen.score
        others = (parent for parent in suggestion.parents if parent is not chosen)
        ranked = sorted([boosted, *others], key=lambda parent: -parent.score)
        overruled_note = f"The language model chose “{chosen.label}”, which the ranker finds too unlikely."
        return replace(
            suggestion,
            parents=tuple(replace(parent, score=round(parent.score / total, 4)) for parent in ranked),
            method=choice.method,
            chosen=chosen.id,
            note="" if ranked[0] is boosted else overruled_note,
        )

    def _get_excluded_subtree(self, term: Term, existing: str | None) -> set[str]:
        """Return `existing` and its descendants if `term` is one of its names, ignoring only case.

        “Statistic” and “statistics” have the same name key, but may be two concepts.
        """
        if existing is None or term.label.casefold() not in map(
            str.casefold, self.taxonomy.concepts[existing].names
        ):
            return set()
        return {existing} | self.taxonomy.get_descendants(existing)

    def _describe_existing(self, existing: str | None) -> str:
        if existing is None:
            return ""
        return f"Already in the taxonomy: {' > '.join(get_label_path(self.taxonomy, existing))}."


class PlacerCache:
    """Caches a placer until the taxonomy changes, and its embeddings across such changes."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = CachingEncoder(get_reference_encoder(encoder))
        self._cached: tuple[object, Placer] | None = None

    def get_placer(self, taxonomy: Taxonomy, seed: int, progress: Progress) -> Placer:
        key = (taxonomy.concepts, set(taxonomy.links), seed)  # independent of edge status
        if (cached := self._cached) is None or cached[0] != key:
            cached = self._cached = key, Placer(taxonomy, self._encoder, seed, progress)
        return cached[1]


def _rank_parents(
    candidates: CandidateParents,
    by_name: Features,
    term_row: int,
    logits: Array,
    excluded: Collection[str],
    count: int,
) -> Iterator[Parent]:
    taxonomy = candidates.taxonomy
    allowed = [column for column, concept in enumerate(candidates.ids) if concept not in excluded]
    if not allowed:
        return
    scores = softmax(logits[allowed])
    for index in np.argsort(-logits[allowed], kind="stable")[:count]:
        concept = candidates.ids[allowed[index]]
        path = get_label_path(taxonomy, concept)
        score = round(float(scores[index]), 4)
        yield Parent(concept, path[-1], score, path, list_reasons(candidates, by_name, term_row, concept))
