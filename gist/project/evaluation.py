"""Score one taxonomy file against another. No store is involved."""

from pathlib import Path

from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.errors import GistError
from gist.evaluation.soft_f1 import MAX_CONCEPTS, SoftF1, compute_soft_f1
from gist.interchange.reading import read_taxonomy_as
from gist.taxonomy.model import Taxonomy


def evaluate_files(predicted_path: Path, gold_path: Path) -> tuple[int, SoftF1]:
    """Return the concept count and the scores of `predicted_path`. Both files are read as JSON."""
    predicted, gold = _read_within_limit(predicted_path), _read_within_limit(gold_path)
    return len(predicted.concepts), compute_soft_f1(predicted, gold, ScoringEncoder())


def _read_within_limit(path: Path) -> Taxonomy:
    taxonomy = read_taxonomy_as(path, ".json")
    if max(len(taxonomy.concepts), len(taxonomy.edges)) > MAX_CONCEPTS:
        raise GistError(f"{path} has more than {MAX_CONCEPTS:,} concepts or edges. Score a subtree of it.")
    return taxonomy
