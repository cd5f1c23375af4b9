"""The papers with which the boxes are trained, and the groups of them that become voids."""

from collections.abc import Iterator, Sequence

import numpy as np

from gist.assignment.result import PaperAssignments
from gist.boxes.cells import PaperGroup
from gist.boxes.training import TrainingPapers
from gist.boxes.voids import get_min_void_size
from gist.numerics.arrays import Vectors
from gist.taxonomy.partial import Candidate

_MAX_DISPLACED_FRACTION = 0.13  # of the papers: those that groups may take from their concepts' boxes
_MIN_GROUP_COUNT = 6  # that fit into this fraction, unless they would be too small for voids


def select_training_papers(
    assignments: PaperAssignments, vectors: Vectors, candidates: Sequence[Candidate] = ()
) -> TrainingPapers:
    """Return the papers for a `fit` whose ids are `assignments.concept_ids`. `candidates` are best first."""
    scores = assignments.probabilities * assignments.is_assigned
    groups = tuple(_group_uncertain_papers(assignments, candidates))
    return TrainingPapers(assignments.paper_ids, vectors, scores, groups)


def _group_uncertain_papers(
    assignments: PaperAssignments, candidates: Sequence[Candidate]
) -> Iterator[PaperGroup]:
    """Yield the uncertain papers of the best `candidates`, each group under its candidate's parent."""
    min_size = get_min_void_size(len(assignments.paper_ids))
    capacity = max(min_size, int(_MAX_DISPLACED_FRACTION * len(assignments.paper_ids)))
    max_size, is_available = max(min_size, capacity // _MIN_GROUP_COUNT), assignments.is_uncertain.copy()
    for candidate in candidates:
        if not candidate.is_addition:
            continue
        parent = assignments.columns[candidate.parent]
        rows = np.array([assignments.rows[id] for id in candidate.papers], dtype=int)
        rows = rows[is_available[rows]][:max_size]
        displaced_count = np.delete(assignments.is_assigned[rows], parent, axis=1).any(axis=1).sum()
        if len(rows) >= min_size and displaced_count <= capacity:
            capacity -= int(displaced_count)
            is_available[rows] = False
            yield PaperGroup(parent, rows)
