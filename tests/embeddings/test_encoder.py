import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from gist import Project
from gist.embeddings.factory import ConfiguredEncoder
from gist.embeddings.model_files import DEFAULT_ENCODER, find_model_file
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.errors import GistError
from tests.conftest import SAMPLE_TOPIC

TRANSFORMER = "sentence-transformers/all-MiniLM-L6-v2"


class NoiseEncoder:
    """Returns random vectors, which would change the output of any classifier that received them."""

    name = "noise"

    def encode(self, texts):
        rows = [np.random.default_rng(list(text.encode()) or 0).standard_normal(48) for text in texts]
        vectors = np.array(rows, np.float32).reshape(-1, 48)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture
def model_copy(tmp_path, encoder):
    encoder.encode([])
    return shutil.copytree(find_model_file(DEFAULT_ENCODER, "tokenizer.json").parent, tmp_path / "model")


def test_telemetry_is_disabled_before_the_libraries_are_imported(tmp_path, monkeypatch):
    program = """
import os, sys
def report_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(report_import)
from gist.embeddings.factory import get_default_encoder
get_default_encoder().encode(["owls"])
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY")
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["1", "True"]


def test_sentence_transformers_model_is_named_by_commit_and_supports_search(fresh_project, encoder):
    transformer = ConfiguredEncoder(TRANSFORMER)
    assert re.fullmatch(rf"{TRANSFORMER}@[0-9a-f]{{40}}", transformer.name)
    texts = ["owls", "Owls hunt at night. " * 20]
    vectors = transformer.encode(texts)
    assert (vectors * encoder.encode(texts)).sum(axis=1) == pytest.approx(1, abs=0.03)
    assert transformer.encode([]).shape == (0, 384)
    project = Project(fresh_project.database.path, encoder=transformer)
    assert "whale" in project.search.find("whale calls", method="dense").hits[0].title.lower()


def test_copy_of_default_model_is_the_default_until_a_file_changes(model_copy):
    assert ConfiguredEncoder(str(model_copy)).name == DEFAULT_ENCODER
    names = set()
    for _ in range(2):
        with (model_copy / "tokenizer.json").open("a") as file:
            file.write("\n")
        names.add(ConfiguredEncoder(str(model_copy)).name)
    assert len(names - {DEFAULT_ENCODER}) == 2
    with pytest.raises(GistError, match="is damaged"):
        OnnxEncoder(str(model_copy), DEFAULT_ENCODER).encode(["owls"])


def test_bundled_weights_never_receive_another_encoders_vectors(fresh_project, tmp_path):
    other = Project(
        shutil.copy(fresh_project.database.path, tmp_path / "other.duckdb"), encoder=NoiseEncoder()
    )
    results = []
    for project in (fresh_project, other):
        topic = project.create_topic(SAMPLE_TOPIC, {"integration.structure": "votes"})
        topic.advance()
        (suggestion,) = topic.placement.suggest(["Bat detectors"])
        snapshot = topic.snapshot()
        relevance = {paper.paper: paper.relevance for paper in snapshot.papers}
        results.append((relevance, set(snapshot.taxonomy.links), [p.path for p in suggestion.parents]))
    assert len(results[0][1]) > 5
    assert results[0] == results[1]
