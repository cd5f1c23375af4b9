"""Per-candidate features for the category and centrality classifiers."""

import numpy as np
from scipy import sparse

from gist.integration.graph import ROOT_ROW, CandidateGraph
from gist.integration.membership import Membership
from gist.integration.name_parsing import (
    CONJUNCTION_MARKER,
    NameParser,
    extract_search_stems,
    is_simple_phrase,
)
from gist.integration.name_relations import NameRelations
from gist.numerics.arrays import Floats
from gist.numerics.vectors import normalize_rows
from gist.text.lexicon import load_lexicon

_MAX_HEADING_WORDS = 10  # a quote of up to this length is treated as a heading


def compute_concept_features(
    graph: CandidateGraph, relations: NameRelations, membership: Membership
) -> dict[str, Floats]:
    """Return the features, each of shape (n,). They describe a name's relation to any topic."""
    features = (
        _compute_support_features(graph, relations)
        | _compute_quote_features(graph)
        | _compute_frequency_features(graph)
        | _compute_lexical_features(graph)
        | _compute_phrase_features(graph)
        | _compute_paper_features(graph, relations, membership)
    )
    return {name: np.asarray(values, dtype=float) for name, values in features.items()}


def _compute_support_features(graph: CandidateGraph, relations: NameRelations) -> dict[str, Floats]:
    mention_weights, paper_counts = graph.mention_weights, graph.mentions.sign().sum(axis=1)
    identity = sparse.eye_array(len(graph))
    lexical_children = (relations.subsumption >= 0.8).astype(float)
    neighborhoods = {
        "lexical_subtree_support": lexical_children + identity,
        "subtree_support": relations.ancestor_support.minimum(1)
        .maximum(relations.subsumption)
        .maximum(identity),
        "neighborhood_support": relations.similarity.maximum(identity),
    }
    pooled_support = {
        name: np.log1p((adjacency @ graph.mentions).minimum(1).sum(axis=1))
        for name, adjacency in neighborhoods.items()
    }
    top_level_support = np.zeros(len(graph))
    for (parent, child), weight in graph.support.items():
        top_level_support[child] += weight * (parent == ROOT_ROW)
    centroid = mention_weights @ graph.embeddings
    return pooled_support | {
        "mention_weight": np.log1p(mention_weights),
        "extra_mention_weight": np.log1p(mention_weights - graph.mentions.max(axis=1).toarray()),
        "paper_count": np.log1p(paper_counts),
        "mean_confidence": (mention_weights / np.maximum(paper_counts, 1)).clip(max=0.8),
        "is_implied": paper_counts == 0,
        "total_mention_weight": np.full(len(graph), np.log1p(mention_weights.sum()).clip(max=6.5)),
        "top_level_fraction": top_level_support / np.maximum(mention_weights, 0.1),
        "explicit_descendants": np.log1p(relations.ancestor_support.sum(axis=1)),
        "lexical_children": np.log1p(lexical_children.sum(axis=1)),
        "lexical_parent_weight": np.log1p(
            (lexical_children * mention_weights[:, None]).max(axis=0).toarray()
        ),
        "topic_similarity": graph.embeddings @ graph.embeddings[ROOT_ROW],
        "centroid_similarity": graph.embeddings @ centroid / max(float(np.linalg.norm(centroid)), 1e-9),
    }


def _compute_quote_features(graph: CandidateGraph) -> dict[str, Floats]:
    topic_stems = graph.parser.topic_stems
    sums = np.zeros((len(graph), 4))
    for statement in graph.statements:
        quote = statement.relation.quote
        topic_overlap = len(topic_stems & graph.parser.extract_stems(quote)) / max(len(topic_stems), 1)
        is_heading = len(quote.split()) <= _MAX_HEADING_WORDS
        first_word = statement.relation.child.split(maxsplit=1)[:1]
        is_proper_name = not is_heading and any(
            word[1:].islower() and f" {word}" in quote for word in first_word
        )
        sums[statement.child] += 1, topic_overlap, is_heading, is_proper_name
    quote_counts, overlap_sums, heading_counts, proper_name_counts = sums.T
    return {
        "quote_topic_overlap": (overlap_sums + 0.25) / (quote_counts + 0.5),
        "heading_fraction": heading_counts / (quote_counts + 0.5),
        "proper_name_fraction": proper_name_counts / (quote_counts + 0.5),
    }


def _compute_frequency_features(graph: CandidateGraph) -> dict[str, Floats]:
    occurrences, stem_occurrences = graph.occurrences, graph.stem_occurrences
    observed, expected = occurrences.topic_frequency, occurrences.expected_frequency
    title_counts = occurrences.in_title[:, : occurrences.topic_text_count].sum(axis=1)
    stem_rows = [
        [graph.stem_columns[stem] for stem in parsed.non_topic_stems] for parsed in graph.parsed_names
    ]
    lift = np.log((stem_occurrences.topic_frequency + 1) / (stem_occurrences.expected_frequency + 1))
    keyness = np.log1p(
        (stem_occurrences.topic_frequency - stem_occurrences.expected_frequency).clip(min=0) ** 2
        / (stem_occurrences.topic_frequency + 1)
    )
    head_rows = [graph.stem_columns[parsed.head] for parsed in graph.parsed_names]
    return {
        "topic_frequency": np.log1p(observed),
        "topic_fraction": np.sqrt(observed / max(occurrences.topic_text_count, 1)),
        "background_frequency": np.log1p(1000 * occurrences.background_fraction),
        "lift": np.log((observed + 1) / (expected + 1)),
        "title_frequency": np.log1p(title_counts),
        "title_fraction": title_counts / (observed + 2),
        "task_fraction": occurrences.as_task.sum(axis=1) / (occurrences.document_frequency + 2),
        "method_fraction": occurrences.as_method.sum(axis=1) / (occurrences.document_frequency + 2),
        "multiword_frequency": np.log1p(occurrences.document_frequency).clip(max=3)
        * np.array([len(extract_search_stems(entity.qualified_name)) > 1 for entity in graph.entities]),
        "min_keyness": np.array([keyness[rows].min() for rows in stem_rows]),
        "max_keyness": np.array([keyness[rows].max() for rows in stem_rows]),
        "min_lift": np.array([lift[rows].min() for rows in stem_rows]),
        "max_lift": np.array([lift[rows].max() for rows in stem_rows]),
        "min_background_frequency": np.log1p(
            [1000 * stem_occurrences.background_fraction[rows].min() for rows in stem_rows]
        ),
        "head_lift": lift[head_rows],
    }


def _compute_lexical_features(graph: CandidateGraph) -> dict[str, Floats]:
    topic_stems, topic_head = graph.parser.topic_stems, graph.parser.topic_head
    rows = [
        {
            "non_topic_stem_count": min(len(parsed.non_topic_stems), 5),
            "is_long": len(entity.qualified_name.split()) > 3,
            "is_single_word": " " not in entity.qualified_name,
            "has_topic": topic_stems <= parsed.stems,
            "topic_stem_fraction": len(topic_stems & parsed.stems) / max(len(topic_stems), 1),
            "has_topic_head": parsed.head == topic_head,
            "is_topic_subset": parsed.stems <= topic_stems,
            "is_conjunction": CONJUNCTION_MARKER in parsed.stems,
            "is_simple_phrase": is_simple_phrase(entity.qualified_name),
            "is_relative": NameParser.is_relative(entity.qualified_name),
            "has_based_suffix": "-based" in entity.qualified_name,
            "is_generic": parsed.is_generic,
            "has_capitals": not entity.qualified_name[1:].islower(),
            "is_nominalization": entity.qualified_name.endswith(("ion", "ing", "ment")),
        }
        for entity, parsed in zip(graph.entities, graph.parsed_names, strict=True)
    ]
    return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}


def _compute_phrase_features(graph: CandidateGraph) -> dict[str, Floats]:
    """Describe how abstracts use each name, and how papers in general use its first and last word."""
    lexicon, rows, usages = load_lexicon(), [], []
    for entity in graph.entities:
        phrases = [name.mined for name in entity.names]
        rows.append(
            [
                sum(phrase.paper_count for phrase in phrases),
                sum(phrase.title_count for phrase in phrases),
                sum(phrase.left_closed_count for phrase in phrases),
                sum(phrase.right_closed_count for phrase in phrases),
                len(phrases),
            ]
        )
        words = entity.qualified_name.lower().split() or [""]
        usages.append([*lexicon.get_usage(words[0]), *lexicon.get_usage(words[-1])])
    papers, titles, left_closed, right_closed, name_counts = np.array(rows).T
    return {f"word_usage_{index}": column for index, column in enumerate(np.array(usages).T)} | {
        "phrase_frequency": np.log1p(papers),
        "phrase_title_frequency": np.log1p(titles),
        "phrase_fraction": papers / (graph.occurrences.topic_frequency + papers + 1),
        "left_closure": (left_closed + 0.5) / (papers + 1),
        "right_closure": (right_closed + 0.5) / (papers + 1),
        "name_count": np.log1p(name_counts),
    }


def _compute_paper_features(
    graph: CandidateGraph, relations: NameRelations, membership: Membership
) -> dict[str, Floats]:
    """Describe the papers that each name would explain."""
    paper_count = len(graph.usage.on_topic)
    cosines = np.pad(membership.cosines, ((0, 0), (0, 3)))
    sizes = membership.probabilities.sum(axis=1)
    mentions = graph.occurrences.on_topic
    narrower = (relations.subsumption >= 0.5).astype(float)
    return {
        "library_size": np.full(len(graph), np.log1p(min(paper_count, 1000))),
        "has_background": np.full(len(graph), min(len(graph.usage.background) / 300, 1)),
        "member_count": np.log1p(sizes),
        "member_fraction": np.sqrt(sizes / (paper_count + 1)),
        "coherence": np.linalg.norm(membership.centroids, axis=1),
        "name_to_centroid": (graph.residual_embeddings * normalize_rows(membership.centroids)).sum(axis=1),
        "best_paper_cosine": np.partition(cosines, -3, axis=1)[:, -3:].mean(axis=1),
        "cosine_deviation": cosines.std(axis=1),
        "mention_cosine": (mentions * membership.cosines).sum(axis=1) / (mentions.sum(axis=1) + 1),
        "name_density": np.log1p(relations.similarity.sum(axis=1)),
        "similar_name_frequency": np.log1p((relations.similarity.power(2) @ mentions).minimum(1).sum(axis=1)),
        "narrower_frequency": np.log1p((narrower @ mentions).minimum(1).sum(axis=1)),
        "broader_frequency": np.log1p((narrower.T @ mentions).minimum(1).sum(axis=1)),
    }
