"""Features of (term, candidate parent) pairs, each an array of shape (terms, concepts).

The feature names are keys in general.safetensors, and must change together with it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gist.numerics.vectors import normalize_rows
from gist.placement.candidates import CandidateParents, TermEmbeddings
from gist.placement.lexical_features import (
    MAX_NAME_WORDS,
    describe_term,
    extract_genus,
    find_head_word,
    list_content_words,
    split_name,
)
from gist.placement.values import Term
from gist.text.phrases import iter_ngrams

FeatureMatrix = NDArray[np.float32]
Features = dict[str, FeatureMatrix]

_VOTE_TEMPERATURE = 0.07
_MAX_COMPARED_WORDS = 25
# Aggregated over neighbours. Without any, a similarity defaults to its mean and an indicator to 0.
_SIMILARITIES = ("name", "full", "words", "letters", "centred", "share", "genus to name")
_INDICATORS = ("name ends with", "letters end with", "mention", "covered by name", "same head", "same start")
_NAME_MATCH_FEATURES = (
    "name holds",
    "name ends with",
    "letters end with",
    "mention",
    "first mention",
    "genus ends with",
)


def compute_features(candidates: CandidateParents, terms: Sequence[Term]) -> Features:
    embeddings = TermEmbeddings.from_terms(terms, candidates.encoder)
    by_name = _compute_cosine_features(candidates, terms, embeddings)
    by_name |= _compute_centred_features(candidates, embeddings)
    by_name |= _compute_overlap_features(candidates, terms)
    by_name |= _compute_name_match_features(candidates, terms)
    by_name |= _compute_word_features(candidates, terms)
    by_name |= _compute_neighbour_features(candidates, by_name) | _compute_vote_features(candidates, by_name)
    by_name |= _compute_prior_features(candidates) | _compute_term_features(candidates, terms, embeddings)
    shape = (len(terms), len(candidates.ids))
    return {name: np.broadcast_to(values.astype(np.float32), shape) for name, values in by_name.items()}


def compute_baseline_similarity(by_name: Features, text: str) -> FeatureMatrix:
    """Return the cosine to each concept plus that to its nearest child. `text` is "name" or "full"."""
    return by_name[text] + np.where(by_name["is leaf"], 0, by_name[f"{text}, best child"])


def _compute_cosine_features(
    candidates: CandidateParents, terms: Sequence[Term], term: TermEmbeddings
) -> Features:
    concept = candidates.embeddings
    heads = candidates.encoder.encode([find_head_word(term.label) for term in terms])
    return {
        "name": term.name @ concept.name.T,
        "full": term.full @ concept.full.T,
        "genus": term.genus @ concept.genus.T,
        "full to name": term.full @ concept.name.T,
        "name to full": term.name @ concept.full.T,
        "genus to name": term.genus @ concept.name.T,
        "head to name": heads @ concept.name.T,
        "full to path": term.full @ candidates.path_vectors.T,
        "name to path": term.name @ candidates.path_vectors.T,
        "full to family": term.full @ normalize_rows(candidates.children @ concept.full + concept.full).T,
        "name to family": term.name @ normalize_rows(candidates.children @ concept.name + concept.name).T,
    }


def _compute_centred_features(candidates: CandidateParents, embeddings: TermEmbeddings) -> Features:
    """Return similarities after subtracting the centroid of the taxonomy's concepts."""
    term, concept = normalize_rows(embeddings.combined - candidates.centroid), candidates.centred
    coefficients = term @ candidates.whitened.T  # ridge regression of the term on the concepts
    coefficients /= np.maximum(coefficients.max(axis=1, keepdims=True), 1e-6)
    return {
        "centred": term @ concept.T,
        "centred to children": term @ normalize_rows(candidates.children @ concept).T,
        "centred to family": term @ normalize_rows(candidates.children @ concept + concept).T,
        "centred to subtree": term @ normalize_rows(candidates.descendants @ concept + concept).T,
        "share": coefficients,
        "share of subtree": np.tanh(coefficients @ candidates.descendants.T),
    }


def _compute_overlap_features(candidates: CandidateParents, terms: Sequence[Term]) -> Features:
    labels = [term.label for term in terms]
    label_words = candidates.word_vectorizer.transform(labels)
    text_words = candidates.word_vectorizer.transform([*map(describe_term, terms)])
    weights = candidates.label_words.power(2).T  # each word's fraction of a concept's name
    same_head = np.array([find_head_word(label) for label in labels])[:, None] == candidates.head_words
    same_start = np.array([split_name(label)[0] for label in labels])[:, None] == candidates.first_words
    parents, children = candidates.children.nonzero()
    inherited_head_counts = np.bincount(
        parents, candidates.head_words[parents] == candidates.head_words[children], len(candidates.ids)
    )
    return {
        "letters": (candidates.ngram_vectorizer.transform(labels) @ candidates.label_ngrams.T).toarray(),
        "words": (text_words @ candidates.text_words.T).toarray(),
        "covered by name": (label_words.sign() @ weights).toarray(),
        "covered by text": (text_words.sign() @ weights).toarray(),
        "covers name": (label_words.power(2) @ candidates.text_words.sign().T).toarray(),
        "same head": same_head.astype(np.float32),
        "same start": same_start.astype(np.float32),
        # Whether the term follows the naming pattern of the concept's children.
        "naming habit": inherited_head_counts / (candidates.child_counts + 1) * (2 * same_head - 1),
    }


def _compute_name_match_features(candidates: CandidateParents, terms: Sequence[Term]) -> Features:
    """Return features of the position of a concept's name in the term's name or definition."""
    by_name = {name: np.zeros((len(terms), len(candidates.ids)), np.float32) for name in _NAME_MATCH_FEATURES}
    for row, term in enumerate(terms):
        words = split_name(term.label)
        name = " ".join(words)
        for start, end, phrase in iter_ngrams(words, MAX_NAME_WORDS):
            if phrase != name and (columns := candidates.rows_by_name.get(phrase)):
                by_name["name holds"][row, columns] = (end - start) / len(words)
                by_name["name ends with"][row, columns] = end == len(words)
        for start in range(1, len(name) - 2):
            columns = candidates.rows_by_name.get(name[start:], [])
            by_name["letters end with"][row, columns] = 1 - start / len(name)
        if not term.definition:
            continue
        definition_words = f" {' '.join(split_name(term.definition))} ".replace(f" {name} ", " _ ").split()
        mentions = [
            (start, candidates.rows_by_name[phrase])
            for start, _, phrase in iter_ngrams(definition_words, MAX_NAME_WORDS)
            if phrase in candidates.rows_by_name
        ]
        for start, columns in reversed(mentions):
            by_name["mention"][row, columns] = 0.2 + np.exp(-start / 8)
        by_name["first mention"][row, mentions[0][1] if mentions else []] = 1
        genus_words = split_name(extract_genus(term))
        for start in range(len(genus_words)):
            columns = candidates.rows_by_name.get(" ".join(genus_words[start:]), [])
            by_name["genus ends with"][row, columns] = 1
    coverage = by_name["name holds"]
    is_longest = (coverage > 0) & (coverage == coverage.max(axis=1, keepdims=True))
    return by_name | {"longest held": is_longest.astype(np.float32)}


def _compute_word_features(candidates: CandidateParents, terms: Sequence[Term]) -> Features:
    """Return each concept's best cosine to a word of the name, and to an early word of the definition."""
    name_scores, early_word_scores = [], []
    for term in terms:
        label_words = list_content_words(term.label) or [term.label]
        words = (label_words + list_content_words(term.definition))[:_MAX_COMPARED_WORDS]
        similarity = candidates.encoder.encode(words) @ candidates.embeddings.name.T
        name_scores.append(similarity[: len(label_words)].max(axis=0))
        early_word_scores.append((similarity * np.exp(-np.arange(len(words)) / 20)[:, None]).max(axis=0))
    return {"word of name": np.array(name_scores), "early word": np.array(early_word_scores)}


def _compute_neighbour_features(candidates: CandidateParents, base_features: Features) -> Features:
    """Aggregate `base_features` over each concept's children (the term's siblings) and parents."""
    by_name = {}
    for name in (*_SIMILARITIES, *_INDICATORS):
        values = base_features[name]
        default = values.mean(axis=1, keepdims=True) if name in _SIMILARITIES else 0.0
        by_name[f"{name}, best child"] = _max_over_neighbours(candidates.children, values, default)
        by_name[f"{name}, parent"] = _max_over_neighbours(candidates.parents, values, default)
    for name in ("name", "full", "words", "genus", "same head"):
        values = base_features[name]
        total = values @ candidates.children.T + 0.1 * values.mean(axis=1, keepdims=True)
        by_name[f"{name}, mean child"] = total / (candidates.child_counts + 0.1)
    return by_name


def _compute_vote_features(candidates: CandidateParents, base_features: Features) -> Features:
    """Return softmax votes of the term's nearest concepts for their parents, ancestors and siblings."""
    by_name: Features = {}
    for name in ("name", "full", "words"):
        similarity = base_features[name].round(5)  # makes ties independent of the batch
        votes = np.exp((similarity - similarity.max(axis=1, keepdims=True)) / _VOTE_TEMPERATURE)
        votes /= votes.sum(axis=1, keepdims=True)
        child_votes = votes @ candidates.children.T
        ranks = [np.searchsorted(np.sort(-row), -row, side="right") for row in similarity]
        by_name |= {
            f"{name}, rank": -np.log(ranks),
            f"{name}, votes of children": np.sqrt(child_votes),
            f"{name}, votes of subtree": np.sqrt(votes @ candidates.descendants.T),
            f"{name}, votes of siblings": np.sqrt(
                np.maximum(_max_over_neighbours(candidates.parents, child_votes, 0.0) - votes, 0)
            ),
        }
    return by_name


def _compute_prior_features(candidates: CandidateParents) -> Features:
    """Return (concepts,) features that do not depend on the term."""
    counts, full, taxonomy = candidates.child_counts, candidates.embeddings.full, candidates.taxonomy
    depths = np.array([taxonomy.depths[concept] for concept in candidates.ids])
    return {
        "children": np.log1p(counts),
        "is leaf": counts == 0,
        "leaf children": np.log1p(candidates.children @ (counts == 0)),
        "descendants": np.log1p(candidates.descendants.sum(axis=1)),
        "depth": np.log1p(depths),
        "is root": depths == 0,
        "name length": np.log([len(split_name(label)) for label in candidates.labels]),
        "cohesion": (candidates.children @ full * full).sum(axis=1) / np.maximum(counts, 1),
        "centrality": candidates.embeddings.combined @ normalize_rows(candidates.centroid),
        "is defined": np.array([bool(taxonomy.concepts[concept].definition) for concept in candidates.ids]),
    }


def _compute_term_features(
    candidates: CandidateParents, terms: Sequence[Term], embeddings: TermEmbeddings
) -> Features:
    """Return (terms, 1) features that favour no concept, but indicate the definition's reliability."""
    by_name = {
        "term: definition fits name": (embeddings.name * embeddings.full).sum(axis=1),
        "term: definition has name": [term.label.casefold() in term.definition.casefold() for term in terms],
        "term: definition length": np.log1p([len(term.definition.split()[:100]) for term in terms]),
        "term: name length": np.log([len(split_name(term.label)) for term in terms]),
        "term: nearest concept": (embeddings.combined @ candidates.embeddings.combined.T).max(axis=1),
    }
    return {name: np.array(values)[:, None] for name, values in by_name.items()}


def _max_over_neighbours(
    adjacency: csr_array, values: FeatureMatrix, default: FeatureMatrix | float
) -> FeatureMatrix:
    """Return the maximum of `values` over each concept's neighbours, or `default` if it has none."""
    maxima = np.full(values.shape, default, np.float32)
    if (has_neighbours := np.diff(adjacency.indptr) > 0).any():
        maxima[:, has_neighbours] = np.maximum.reduceat(
            values[:, adjacency.indices], adjacency.indptr[:-1][has_neighbours], axis=1
        )
    return maxima
