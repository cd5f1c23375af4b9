"""Input and result types of integration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from gist.boxes.geometry import Boxes, Points
from gist.numerics.arrays import Vectors
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import Candidate, RelationOutcome

if TYPE_CHECKING:  # these import SciPy, which loading a saved step does not need
    from gist.assignment.collection import PaperCollection
    from gist.assignment.result import PaperAssignments


@dataclass(frozen=True)
class UsageCorpus:
    """The titles and abstracts up to the step's end date, in which names are counted."""

    on_topic: Sequence[str] = ()
    background: Sequence[str] = ()  # a fixed sample of the rest of the library
    vectors: Vectors = field(default_factory=lambda: np.empty(0, np.float32))  # reference, of `on_topic`
    supplies_names: bool = True  # whether phrases of `on_topic` are candidate concepts


@dataclass(frozen=True, eq=False)
class EmbeddedPapers:
    """The topic's papers up to the step's end date."""

    collection: PaperCollection  # has the reference encoder's vectors
    vectors: Vectors  # the topic's encoder's vectors, in the same order


@dataclass(frozen=True)
class Integration:
    taxonomy: Taxonomy
    pending_candidates: tuple[Candidate, ...] = ()  # best first
    relation_outcomes: tuple[RelationOutcome, ...] = ()  # one for each extracted relation
    merged: Mapping[str, str] = field(default_factory=dict)  # a merged concept's id -> its target's
    boxes: Boxes | None = None  # a box for each concept of the taxonomy
    weights: bytes | None = None  # the box model and its training history, as safetensors
    metrics: Mapping[str, float] = field(default_factory=dict)  # training seconds, epochs, edges
    points: Points | None = None  # a point for each paper on the topic
    assignments: PaperAssignments | None = None  # of those papers; not stored
