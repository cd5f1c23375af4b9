"""Fits the assignment networks to the expert taxonomies of gold/train.

python -m benchmarks.training.assignment
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from safetensors.numpy import save_file

from benchmarks.surveys import Survey, embed_in_broad_taxonomy, hide_leaves, load_surveys
from benchmarks.training.ranking import Group, fit_ranker
from gist.assignment.collection import PaperCollection
from gist.assignment.features import PairFeatures
from gist.assignment.model import TENSOR_KEYS, WEIGHTS_PATH, Networks, Scorer
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.numerics.arrays import Flags, Scores
from gist.taxonomy.model import Concept, Edge, Taxonomy

EXAMPLE_FRACTIONS = (0, 0, 0.1, 0.4, 0.75, 0.75, 0.75)
OUTLINE_STRIDE = 3
FOCUSED_FRACTION = 0.35
ROUND_COUNT = 3


def add_unrelated_papers(
    survey: Survey, others: Sequence[Survey], encoder: Encoder, rng: np.random.Generator
) -> Survey:
    """Add papers from the half of `others` whose topics are furthest. They belong to the root."""
    topic, *topics = encoder.encode([s.taxonomy.label(s.taxonomy.root) for s in (survey, *others)])
    furthest = np.argsort(np.array(topics) @ topic)[: len(others) // 2]
    candidates = [p for i in furthest for p in others[i].papers if p.id not in survey.concepts_by_paper]
    added = [candidates[i] for i in rng.choice(len(candidates), 1 + len(survey.papers) // 4)]
    targets = {**survey.concepts_by_paper, **{paper.id: {survey.taxonomy.root} for paper in added}}
    return Survey(survey.taxonomy, survey.papers + added, targets)


def replace_with_unrelated_tree(survey: Survey, others: Sequence[Survey], encoder: Encoder) -> Survey:
    """Use the tree of `others` whose topic has the median similarity. All papers belong to its root."""
    topic, *topics = encoder.encode([s.taxonomy.label(s.taxonomy.root) for s in (survey, *others)])
    taxonomy = others[np.argsort(np.array(topics) @ topic).tolist()[len(others) // 2]].taxonomy
    return Survey(taxonomy, survey.papers, {paper.id: {taxonomy.root} for paper in survey.papers})


def empty_concepts(survey: Survey, rng: np.random.Generator) -> Survey:
    """Keep the papers of half the concepts, so that the networks do not expect to fill every concept."""
    retained = {concept for concept in survey.taxonomy.concepts if rng.random() < 0.5}
    papers = [paper for paper in survey.papers if survey.concepts_by_paper[paper.id] <= retained]
    return replace(survey, papers=papers or survey.papers)


def add_unrelated_leaves(survey: Survey, others: Sequence[Survey], rng: np.random.Generator) -> Survey:
    """Add three leaves without papers, with labels from `others`."""
    taxonomy = survey.taxonomy
    labels = [concept.label for other in others for concept in other.taxonomy.concepts.values()]
    added = [Concept(f"added {i}", labels[i]) for i in rng.choice(len(labels), 3, replace=False)]
    parents = [concept for concept, children in taxonomy.children.items() if children]
    edges = [*taxonomy.edges, *(Edge(str(rng.choice(parents)), leaf.id, "imported") for leaf in added)]
    concepts = [*taxonomy.concepts.values(), *added]
    return replace(survey, taxonomy=Taxonomy.from_concepts(concepts, edges, taxonomy.root))


def sample_papers(survey: Survey, count: int, rng: np.random.Generator) -> Survey:
    return replace(survey, papers=[survey.papers[i] for i in rng.permutation(len(survey.papers))[:count]])


def augment_surveys(surveys: Sequence[Survey], encoder: Encoder, rng: np.random.Generator) -> list[Survey]:
    """Return each survey as it is, and as users have them: incomplete, mixed, small, or in a broad tree."""
    variants, outlines = [], load_surveys("outlines")[::OUTLINE_STRIDE]
    for survey in surveys:
        others = [outlines[index] for index in rng.choice(len(outlines), rng.integers(5, 30), replace=False)]
        mixed = add_unrelated_leaves(add_unrelated_papers(survey, surveys, encoder, rng), others, rng)
        variants += [survey, survey, mixed, hide_leaves(survey, 0.25, rng), empty_concepts(survey, rng)]
        variants.append(sample_papers(replace_with_unrelated_tree(survey, others, encoder), 20, rng))
        variants += [survey, survey, add_unrelated_leaves(survey, others, rng)]
        variants += [sample_papers(mixed, count, rng) for count in (1, 1, 2, 4, 10)]
        variants.append(embed_in_broad_taxonomy(hide_leaves(survey, rng.choice([0, 0.6]), rng), others))
    return variants


def sample_examples(targets: Scores, rng: np.random.Generator) -> Flags:
    """Return (papers, 1) flags. A curator corrects papers at random, or only those of a few concepts."""
    if rng.random() >= FOCUSED_FRACTION:
        return rng.random((len(targets), 1)) < rng.choice(EXAMPLE_FRACTIONS)
    columns = targets[rng.choice(len(targets), rng.choice([1, 1, 2, 4]))].argmax(axis=1)
    is_member = targets[:, columns].any(axis=1, keepdims=True)
    return is_member & (rng.random(is_member.shape) < rng.choice([0.4, 0.7, 1]))


def fit_networks(surveys: Sequence[Survey], encoder: Encoder, rng: np.random.Generator) -> Networks:
    episodes = []
    for survey in surveys:
        collection = PaperCollection(survey.papers, encoder.encode([p.summary for p in survey.papers]))
        episodes.append((PairFeatures(survey.taxonomy, collection, encoder), survey.build_target_matrix()))
    groups = []
    for pairs, targets in episodes:
        scorer = Scorer(pairs, 0 * targets)
        groups.append(Group(scorer.build_text_inputs(), scorer.gather(targets) > 0))
    text = fit_ranker(groups, rng)
    groups = []
    for pairs, targets in episodes * ROUND_COUNT:
        is_example = sample_examples(targets, rng)
        scorer = Scorer(pairs, targets * is_example)
        groups.append(Group(scorer.build_context_inputs(text), scorer.gather(targets * ~is_example) > 0))
    return Networks(text, fit_ranker(groups, rng))


def main() -> None:
    encoder, rng = CachingEncoder(get_default_encoder()), np.random.default_rng(0)
    surveys = augment_surveys(load_surveys("train"), encoder, rng)
    networks = fit_networks(surveys, encoder, rng)
    save_file(
        networks.text.to_tensors("text", TENSOR_KEYS) | networks.context.to_tensors("context", TENSOR_KEYS),
        WEIGHTS_PATH,
    )


if __name__ == "__main__":
    main()
