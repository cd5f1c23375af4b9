"""The cache key and the compact form of a result of `assign_papers`."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from compression import zstd
from functools import cache
from pathlib import Path

import numpy as np

from gist.assignment.result import PaperAssignments
from gist.assignment.values import PaperText
from gist.embeddings.model_files import DEFAULT_ENCODER, hash_files
from gist.taxonomy.model import Taxonomy

_FORMAT_VERSION = 1  # increment when the bytes or the scores change and the weights do not
_SCALE = 10_000  # a probability is stored as an integer multiple of 1 / _SCALE


def hash_papers(papers: Iterable[PaperText]) -> str:
    return _hash_json([(paper.id, paper.title, paper.summary) for paper in papers])


def hash_inputs(taxonomy: Taxonomy, papers_digest: str, examples: Mapping[str, Sequence[str]]) -> str:
    """Return a digest of all that determines the scores. The order and status of edges are excluded."""
    concepts = sorted(
        (c.id, c.names, c.remove_generated_definition().definition) for c in taxonomy.concepts.values()
    )
    edges = sorted((edge.link, [(e.paper, e.quote) for e in edge.evidence]) for edge in taxonomy.edges)
    model = _FORMAT_VERSION, DEFAULT_ENCODER, _hash_weights()
    return _hash_json([model, concepts, edges, papers_digest, sorted(examples.items())])


def serialize_assignments(assignments: PaperAssignments) -> bytes:
    """Return a row per paper: the rounded probabilities in order of concept id, then the example flag."""
    probabilities = assignments.probabilities[:, np.argsort(assignments.concept_ids)]
    table = np.column_stack([np.rint(probabilities * _SCALE), assignments.is_example])
    return zstd.compress(table.astype("<u2").tobytes())


def deserialize_assignments(data: bytes, taxonomy: Taxonomy, paper_ids: tuple[str, ...]) -> PaperAssignments:
    table = np.frombuffer(zstd.decompress(data), "<u2").reshape(len(paper_ids), len(taxonomy.depths) + 1)
    columns = np.argsort(np.argsort(list(taxonomy.depths)))
    probabilities = table.take(columns, axis=1) / np.float32(_SCALE)
    return PaperAssignments(taxonomy, paper_ids, probabilities, table[:, -1] > 0)


@cache
def _hash_weights() -> str:
    return hash_files(sorted(Path(__file__).parent.glob("*.safetensors")))


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
