"""Measures what the box space knows about the expert taxonomies of gold/dev.

python -m benchmarks.boxes

The leaves of each survey are hidden in four folds. The figures and protocols are in docs/benchmarks/boxes.md.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.surveys import Survey, load_surveys
from gist.assignment.assign import Examples, assign_papers
from gist.assignment.collection import PaperCollection, centre_rows
from gist.boxes.geometry import NOVELTY_AXIS, Boxes, find_contained_points
from gist.boxes.networks import BoxModel
from gist.boxes.parents import score_parents
from gist.boxes.settings import TrainingSettings
from gist.boxes.training import FitResult, TrainingPapers, fit
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.embeddings.factory import get_default_encoder
from gist.integration.containment import find_better_parents
from gist.integration.settings import IntegrationSettings
from gist.integration.training_papers import select_training_papers
from gist.numerics.arrays import Flags, Rows, Vectors
from gist.numerics.vectors import normalize_rows
from gist.taxonomy.model import Taxonomy

FOLD_COUNT = 4
UNTRAINED_DIMENSIONS = (12, 32)
NAME_WEIGHT = 1.5  # in the control that mixes names and papers, as in the boxes
PROPOSED_PRIOR, RIVAL_PRIOR = 0.6, 0.5

Measurements = Iterator[tuple[str, float]]


class SurveyBenchmark:
    def __init__(self, survey: Survey, encoder: Encoder) -> None:
        self.survey, self.taxonomy, self.encoder = survey, survey.taxonomy, encoder
        self.vectors = encoder.encode([paper.summary for paper in survey.papers])
        self.centered = centre_rows(self.vectors)
        self.principal_components = self.centered @ np.linalg.svd(self.centered, full_matrices=False)[2].T
        self.leaves = [concept for concept, children in self.taxonomy.children.items() if not children]
        self.parents = {leaf: self.taxonomy.parents[leaf][0] for leaf in self.leaves}
        rng = np.random.default_rng(0)
        shuffled_leaves = rng.permutation(self.leaves).tolist()
        self.hidden_leaves = [shuffled_leaves[fold::FOLD_COUNT] for fold in range(FOLD_COUNT)]
        self.paper_folds = rng.permutation(len(self.vectors)) % FOLD_COUNT

    def measure_parents(self, hidden: Sequence[str]) -> Measurements:
        """Yield whether each method finds the parent of each `hidden` leaf that has a remaining sibling."""
        taxonomy, known = self._remove_leaves(hidden), [leaf for leaf in self.leaves if leaf not in hidden]
        candidates = list(dict.fromkeys(self.parents[leaf] for leaf in known))
        is_child = np.array([[self.parents[leaf] == parent for leaf in known] for parent in candidates])
        rows = np.flatnonzero(self._get_targets(known).any(axis=1))
        scores = self._get_targets(list(taxonomy.depths))[rows].astype(np.float32)
        papers = TrainingPapers(tuple(map(str, rows)), self.vectors[rows], scores)
        fits = {"boxes": self._fit(taxonomy, papers), "boxes of names alone": self._fit(taxonomy, None)}
        centroids = self._get_targets(known).T @ self.centered
        names = dict(
            zip(self.taxonomy.concepts, centre_rows(self._encode(self.taxonomy.concepts)), strict=True)
        )
        mixed = normalize_rows(
            normalize_rows(centroids) + NAME_WEIGHT * np.array([names[id] for id in known])
        )
        mixed = normalize_rows(
            is_child @ mixed + NAME_WEIGHT / 2 * np.array([names[id] for id in candidates])
        )
        for leaf in (leaf for leaf in hidden if self.parents[leaf] in candidates):
            name, is_own = self._encode([leaf])[0], self._get_targets([leaf])[:, 0]
            centroid = normalize_rows(is_own @ self.centered)
            scores_by_method = {
                "largest parent": is_child.sum(axis=1),
                "nearest name": self._encode(candidates) @ name,
                "nearest centroid": normalize_rows(is_child @ centroids) @ centroid,
                "nearest centroid of names and papers": mixed @ (centroid + NAME_WEIGHT * names[leaf]),
            }
            for dimensions in UNTRAINED_DIMENSIONS:
                boxes = self._build_untrained_boxes(self._get_targets(known), dimensions)
                distances = compute_distances(boxes, self.principal_components[is_own, :dimensions]).mean(
                    axis=0
                )
                scores_by_method[f"untrained boxes, d = {dimensions}"] = -np.where(
                    is_child, distances, np.inf
                ).min(axis=1)
            for method, result in fits.items():
                own_papers = self.vectors[is_own & (method == "boxes")]
                center = BoxModel.from_bytes(result.weights).project_concept(name, own_papers)
                scores_by_method[method] = score_parents(result.boxes.take(candidates).centers, center)
            for method, values in scores_by_method.items():
                yield f"Parent: {method}", candidates[values.argmax()] == self.parents[leaf]

    def measure_voids(self, hidden: Sequence[str], is_unseen: Flags) -> Measurements:
        """Yield ROC AUCs. Both groups of papers are in the collection, and neither has its label."""
        taxonomy, known = self._remove_leaves(hidden), [leaf for leaf in self.leaves if leaf not in hidden]
        targets = self._get_targets(known)
        labels = targets & ~is_unseen[:, None]
        is_new, is_old = ~targets.any(axis=1), is_unseen & targets[:, labels.any(axis=0)].any(axis=1)
        if not (is_new.any() and is_old.any()):
            return
        novelties = {}
        for dimensions in UNTRAINED_DIMENSIONS:
            boxes = self._build_untrained_boxes(labels[:, labels.any(axis=0)], dimensions)
            distances = compute_distances(boxes, self.principal_components[:, :dimensions])
            novelties[f"untrained boxes, d = {dimensions}"] = distances.min(axis=1)
        examples = {
            self.survey.papers[row].id: [known[column] for column in np.flatnonzero(labels[row])]
            for row in np.flatnonzero(labels.any(axis=1))
        }
        for suffix, filed in (("", examples), (", no paper filed", {})):
            papers = self._assign(taxonomy, np.arange(len(self.vectors)), filed)
            result = self._fit(taxonomy, papers)
            novelties[f"assignment score{suffix}"] = -papers.scores.max(axis=1)
            novelties[f"novelty axis{suffix}"] = result.points.coordinates[:, NOVELTY_AXIS]
            is_outside = ~find_contained_points(result.boxes.take(known), result.points.coordinates).any(
                axis=1
            )
            yield f"Outside every known leaf{suffix}: papers of hidden leaves", is_outside[is_new].mean()
            yield f"Outside every known leaf{suffix}: unseen papers", is_outside[is_old].mean()
        for method, values in novelties.items():
            statistic = mannwhitneyu(values[is_new], values[is_old], method="asymptotic").statistic
            yield f"Void AUC: {method}", statistic / (is_new.sum() * is_old.sum())

    def measure_moves(self, rival_kind: str) -> Measurements:
        """Give each leaf two possible parents, propose the wrong one for a quarter, and apply the moves."""
        candidates = sorted(set(self.parents.values()) - {self.taxonomy.root})
        leaves = [leaf for leaf in self.leaves if self.parents[leaf] in candidates and len(candidates) > 1]
        proposed, priors, rng = {}, {}, np.random.default_rng(0)
        for leaf in leaves:
            others = [parent for parent in candidates if parent != self.parents[leaf]]
            similarities = self._encode(others) @ self._encode([leaf])[0]
            index = similarities.argmax() if rival_kind == "nearest-name" else rng.integers(len(others))
            options = [self.parents[leaf], others[index]]
            proposed[leaf], rival = options[::-1] if leaf in self.hidden_leaves[0] else options
            priors[leaf] = {proposed[leaf]: PROPOSED_PRIOR, rival: RIVAL_PRIOR}
        edges = tuple(
            replace(edge, parent=proposed.get(edge.child, edge.parent)) for edge in self.taxonomy.edges
        )
        taxonomy = replace(self.taxonomy, edges=edges)
        result = self._fit(taxonomy, self._assign(taxonomy, np.arange(len(self.vectors)), {}))
        threshold = IntegrationSettings().containment_threshold
        moves = {
            c: p for p, c in find_better_parents(taxonomy, result.boxes, result.points, priors, threshold)
        }
        for leaf in leaves:
            yield f"Right parent, {rival_kind} rival: as proposed", proposed[leaf] == self.parents[leaf]
            yield (
                f"Right parent, {rival_kind} rival: after moves",
                (proposed | moves)[leaf] == self.parents[leaf],
            )
            yield f"Right parent, {rival_kind} rival: moved", leaf in moves

    def measure_update(self) -> Measurements:
        """Add a quarter of the leaves and a quarter of the papers in one step."""
        first_taxonomy = self._remove_leaves(self.hidden_leaves[0])
        first = self._fit(first_taxonomy, self._assign(first_taxonomy, np.flatnonzero(self.paper_folds), {}))
        papers = self._assign(self.taxonomy, np.arange(len(self.vectors)), {})
        is_assigned = papers.scores.any(axis=1)
        for mode in ("incremental", "scratch"):
            result = self._fit(self.taxonomy, papers, first.weights, TrainingSettings(mode=mode))
            shifts = np.abs(result.boxes.take(first.boxes.ids).centers - first.boxes.centers) / (
                2 * result.boxes.offsets[0]
            )
            yield f"Update, {mode}: shift on a layout axis", shifts[:, :NOVELTY_AXIS].mean()
            yield f"Update, {mode}: shift on another axis", shifts[:, NOVELTY_AXIS:].mean()
            yield f"Update, {mode}: seconds", result.metrics["training_seconds"]
            is_inside = find_contained_points(result.boxes, result.points.coordinates)
            best_concepts = papers.scores[is_assigned].argmax(axis=1)
            yield (
                f"Update, {mode}: papers in their concept's box",
                is_inside[is_assigned, best_concepts].mean(),
            )

    def _encode(self, concepts: Collection[str]) -> Vectors:
        return self.encoder.encode([self.taxonomy.label(concept) for concept in concepts])

    def _get_targets(self, concepts: Sequence[str]) -> Flags:
        """Return (papers, concepts): where the survey's authors filed each paper."""
        return np.array([[id in ids for id in concepts] for ids in self.survey.concepts_by_paper.values()])

    def _remove_leaves(self, leaves: Collection[str]) -> Taxonomy:
        concepts = (concept for concept in self.taxonomy.concepts.values() if concept.id not in leaves)
        edges = (edge for edge in self.taxonomy.edges if edge.child not in leaves)
        return Taxonomy.from_concepts(concepts, edges, self.taxonomy.root)

    def _assign(self, taxonomy: Taxonomy, rows: Rows, examples: Examples) -> TrainingPapers:
        collection = PaperCollection([self.survey.papers[row] for row in rows], self.vectors[rows])
        return select_training_papers(
            assign_papers(taxonomy, collection, self.encoder, examples), self.vectors[rows]
        )

    def _fit(
        self,
        taxonomy: Taxonomy,
        papers: TrainingPapers | None,
        previous: bytes | None = None,
        settings: TrainingSettings | None = None,
    ) -> FitResult:
        edges = dict.fromkeys(taxonomy.links, 1.0)
        return fit(
            self._encode(taxonomy.depths), list(taxonomy.depths), edges, (), previous, settings, papers=papers
        )

    def _build_untrained_boxes(self, targets: Flags, dimensions: int) -> Boxes:
        """Return the mean and standard deviation of each column's papers on the leading principal axes."""
        groups = [self.principal_components[flags, :dimensions] for flags in targets.T]
        centers, offsets = (
            np.array([function(group, axis=0) for group in groups]) for function in (np.mean, np.std)
        )
        return Boxes(tuple(map(str, range(len(groups)))), centers, offsets)


def compute_distances(boxes: Boxes, coordinates: Vectors) -> Vectors:
    """Return the (points, boxes) Euclidean distances, which are 0 inside a box."""
    return np.linalg.norm((np.abs(coordinates[:, None] - boxes.centers) - boxes.offsets).clip(min=0), axis=2)


def measure_surveys(surveys: Sequence[Survey], encoder: Encoder) -> Mapping[str, list[float]]:
    results = defaultdict(list)
    for survey in surveys:
        benchmark = SurveyBenchmark(survey, encoder)
        measurements = [
            *benchmark.measure_moves("nearest-name"),
            *benchmark.measure_moves("random"),
            *benchmark.measure_update(),
        ]
        for fold, hidden in enumerate(benchmark.hidden_leaves):
            if hidden:
                measurements += benchmark.measure_parents(hidden)
                measurements += benchmark.measure_voids(hidden, benchmark.paper_folds == fold)
        for name, value in measurements:
            results[name].append(float(value))
    return results


def main() -> None:
    print("| Measure | Mean | Standard error | Cases |\n|---|---|---|---|")
    for name, values in sorted(
        measure_surveys(load_surveys("dev"), CachingEncoder(get_default_encoder())).items()
    ):
        standard_error = np.std(values) / np.sqrt(len(values))
        print(f"| {name} | {np.mean(values):.3f} | {standard_error:.3f} | {len(values)} |")


if __name__ == "__main__":
    main()
