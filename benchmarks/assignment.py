"""Scores the assignment of papers against the expert taxonomies of gold/dev, which are not training data.

python -m benchmarks.assignment
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

import numpy as np

from benchmarks.surveys import Survey, embed_in_broad_taxonomy, load_surveys
from gist.assignment.assign import assign_papers
from gist.assignment.collection import PaperCollection
from gist.assignment.result import PaperAssignments
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.numerics.arrays import Flags
from gist.numerics.vectors import normalize_rows

FOLD_COUNT = 4
SCORE_BIN_EDGES = (0, 0.2, 0.4, 0.6, 0.8, 1.001)


def find_hits(survey: Survey, assignments: PaperAssignments, depth: int = 1) -> Flags:
    """Return whether one of each paper's first `depth` concepts is one where the survey has it."""
    return np.array(
        [
            not survey.concepts_by_paper[p.id].isdisjoint(assignments.concepts(p.id)[:depth])
            for p in survey.papers
        ]
    )


def split_papers(survey: Survey, rng: np.random.Generator) -> Iterator[tuple[str, Flags]]:
    """Yield (protocol, whether each paper is tested). The other papers are the corrections."""
    folds = rng.permutation(len(survey.papers)) % FOLD_COUNT
    members = [rng.permutation(np.flatnonzero(column)) for column in survey.build_target_matrix().T]
    for fold in range(FOLD_COUNT):
        yield "a random quarter", folds == fold
        is_test = np.zeros(len(folds), bool)
        for rows in members:
            count = len(rows) // FOLD_COUNT
            is_test[rows[fold * count : (fold + 1) * count]] = True
        yield "a quarter of each leaf, rounded down", is_test


def measure_survey(
    survey: Survey, collection: PaperCollection, encoder: Encoder
) -> Iterator[tuple[str, Flags]]:
    taxonomy, rows = survey.taxonomy, np.arange(len(survey.papers))
    leaves = [concept for concept, children in taxonomy.children.items() if not children]
    targets = np.array([[leaf in survey.concepts_by_paper[p.id] for leaf in leaves] for p in survey.papers])
    name_cosines = collection.vectors @ encoder.encode([taxonomy.label(leaf) for leaf in leaves]).T
    assignments = assign_papers(taxonomy, collection, encoder)
    yield "Tree only: cosine to the name", targets[rows, name_cosines.argmax(axis=1)]
    yield "Tree only: GIST", find_hits(survey, assignments)
    yield "Tree only: GIST, any listed concept", find_hits(survey, assignments, depth=3)
    yield "Tree only: left unassigned", ~assignments.is_assigned.any(axis=1)
    largest = targets.sum(axis=0).argmax()
    filed = dict.fromkeys(list(compress(collection.ids, targets[:, largest]))[::2], (leaves[largest],))
    for name, result in (
        ("without", assignments),
        ("with", assign_papers(taxonomy, collection, encoder, filed)),
    ):
        is_drawn = result.is_assigned[:, result.columns[leaves[largest]]]
        yield f"Other papers under the largest leaf, {name} half of it filed", is_drawn[~targets[:, largest]]
    centred = collection.centred_vectors
    for protocol, is_test in split_papers(survey, np.random.default_rng(0)):
        examples = {id: survey.concepts_by_paper[id] for id in compress(collection.ids, ~is_test)}
        hits = find_hits(survey, assign_papers(taxonomy, collection, encoder, examples))
        yield f"With corrections, {protocol}: GIST", hits[is_test]
        centroids = normalize_rows(targets[~is_test].T @ centred[~is_test])
        hits = targets[rows, (centred @ centroids.T).argmax(axis=1)]
        yield f"With corrections, {protocol}: nearest centroid", hits[is_test]


def print_report(encoder: Encoder) -> None:
    other_trees = load_surveys("outlines")[1::21]  # the training script uses other outlines
    results: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    scored_hits = []
    for index, survey in enumerate(load_surveys("dev")):
        collection = PaperCollection(survey.papers, encoder.encode([p.summary for p in survey.papers]))
        broad = assign_papers(embed_in_broad_taxonomy(survey, other_trees).taxonomy, collection, encoder)
        unrelated = assign_papers(other_trees[index % len(other_trees)].taxonomy, collection, encoder)
        for name, flags in (
            *measure_survey(survey, collection, encoder),
            (f"Tree only, among {len(other_trees)} unrelated trees: GIST", find_hits(survey, broad)),
            ("Unrelated tree: left unassigned", ~unrelated.is_assigned.any(axis=1)),
        ):
            results[name][index] += flags.tolist()
        assignments = assign_papers(survey.taxonomy, collection, encoder)
        scores = (assignments.probabilities * assignments.is_assigned).max(axis=1)
        scored_hits += [pair for pair in zip(scores, find_hits(survey, assignments), strict=True) if pair[0]]
    print("| Measure | Mean over surveys, % | Mean over papers, % |\n|---|---|---|")
    for name, flags_by_survey in sorted(results.items()):
        groups = [flags for flags in flags_by_survey.values() if flags]
        means = np.mean([np.mean(flags) for flags in groups]), np.concatenate(groups).mean()
        print(f"| {name} | {100 * means[0]:.1f} | {100 * means[1]:.1f} |")
    scores, correct = np.array(scored_hits).T
    bins = np.digitize(scores, SCORE_BIN_EDGES)
    print("\n| Mean score | Right | Papers |\n|---|---|---|")
    for in_bin in (bins == index for index in np.unique(bins)):
        print(f"| {scores[in_bin].mean():.0%} | {correct[in_bin].mean():.0%} | {in_bin.sum()} |")


if __name__ == "__main__":
    print_report(CachingEncoder(get_default_encoder()))
