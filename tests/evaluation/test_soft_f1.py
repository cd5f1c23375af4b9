import importlib.util
import json
from dataclasses import asdict
from itertools import permutations

import numpy as np
import pytest

from gist.embeddings.scoring_encoder import ScoringEncoder
from gist.evaluation.soft_f1 import compute_soft_f1, score_best_matching
from gist.interchange.reading import read_taxonomy
from gist.taxonomy.model import Taxonomy


def build_node(name, *children):
    return {"name": name, "children": [build_node(c) if isinstance(c, str) else c for c in children]}


GOLD = {
    "tree": build_node(
        "Bread Baking", build_node("Flour", "Rye flour", "Wheat flour"), build_node("Ovens", "Steam")
    )
}
PREDICTED = {
    "root": "r",
    "concepts": [
        {"id": id, "label": label}
        for id, label in {
            "a": "Flours",
            "r": "Baking",
            "b": "Rye",
            "c": "Steam ovens",
            "d": "Tax law",
        }.items()
    ],
    "edges": [{"parent": parent, "child": child} for parent, child in ("ra", "ab", "rc", "rd", "cd")],
}


@pytest.fixture
def paths(tmp_path):
    for name, tree in (("predicted", PREDICTED), ("gold", GOLD)):
        (tmp_path / f"{name}.json").write_text(json.dumps(tree))
    return tmp_path / "predicted.json", tmp_path / "gold.json"


def test_matching_equals_brute_force_optimum():
    weights = np.random.default_rng(0).random((3, 5))
    max_weight = 100 * max(weights[range(3), columns].sum() for columns in permutations(range(5), 3))
    assert asdict(score_best_matching(weights)) == pytest.approx(
        {"precision": max_weight / 3, "recall": max_weight / 5, "f1": max_weight / 4}
    )


def test_identical_tree_scores_100_and_empty_tree_scores_0(paths, encoder):
    gold = read_taxonomy(paths[1])
    identical, empty = (
        compute_soft_f1(gold, gold, encoder),
        compute_soft_f1(Taxonomy.create_empty("Bread"), gold, encoder),
    )
    assert (identical.node.f1, identical.edge.f1, empty.node.f1, empty.edge.f1) == pytest.approx(
        (100, 100, 0, 0)
    )


def test_evaluate_command_matches_reference_scorer(shared_data, gist, paths):
    spec = importlib.util.spec_from_file_location("score", shared_data.parent / "tools" / "score.py")
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)
    expected = reference.score(*map(reference.read, paths))
    assert 0 < expected["edge"]["f1"] < expected["node"]["f1"] < 100
    assert json.loads(gist("evaluate", *paths).stdout) == expected


def test_cached_vectors_are_loaded_without_model(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "gist.embeddings.transformer_encoder.TransformerEncoder.encode",
        lambda _, texts: np.eye(3)[: len(texts)],
    )
    first = ScoringEncoder(tmp_path).encode(["rye", "wheat", "rye"])
    monkeypatch.delattr("gist.embeddings.transformer_encoder.TransformerEncoder.encode")
    assert (ScoringEncoder(tmp_path).encode(["wheat", "rye"]) == first[1:]).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_json_encodings_parse_to_same_taxonomy(paths, encoding):
    expected = read_taxonomy(paths[1])
    paths[1].write_text(json.dumps(GOLD, indent=2), encoding=encoding, newline="\r\n")
    assert read_taxonomy(paths[1]) == expected


@pytest.mark.parametrize(
    "content, expected_message",
    [
        (None, "No such file"),
        ("", "not valid JSON"),
        ("[]", "no concepts"),
        ("{}", "has no label or name"),
        (
            json.dumps(PREDICTED | {"edges": [{"parent": "r", "child": "z"}]}),
            "edge 1 names z",
        ),
        (json.dumps(PREDICTED | {"concepts": PREDICTED["concepts"] * 2}), "repeats the id"),
        (json.dumps({"tree": build_node("Wide", *map(str, range(10_001)))}), "more than 10,000"),
    ],
    ids=["missing", "empty", "list", "no root", "unknown id", "repeated id", "too large"],
)
def test_invalid_file_prints_error_with_cause(gist, paths, tmp_path, content, expected_message):
    if content is not None:
        (tmp_path / "bad").write_text(content)
    result = gist("evaluate", tmp_path / "bad", paths[1])
    assert result.returncode and expected_message in " ".join(result.stderr.split()) and not result.stdout
