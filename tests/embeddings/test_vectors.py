import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from gist import Project
from gist.embeddings.model_files import DEFAULT_ENCODER, PINNED_REVISIONS, find_model_file
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.errors import Cancelled, GistError
from gist.search.packed import PackedVectors


class TruncatingEncoder:
    """An encoder with other values and another width, so that reuse of a stored vector is detected."""

    name = "truncating"

    def __init__(self, encoder):
        self._encoder, self.texts = encoder, []

    def encode(self, texts):
        self.texts += texts
        vectors = self._encoder.encode([text[:100] for text in texts])[:, :200]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_vectors_have_unit_length_and_are_independent_of_batch(encoder):
    long_text = "Owls hunt at night. " * 500
    vectors = encoder.encode([long_text, "", "owls", "tax law", "birds of prey"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(vectors[0], encoder.encode([long_text])[0])
    assert vectors[2] @ vectors[4] > vectors[2] @ vectors[3] + 0.2
    assert encoder.encode([]).shape == (0, 384)


def test_packed_cosines_approximate_exact_cosines_and_are_zero_for_missing_rows(fresh_project, encoder):
    vectors, (query,) = fresh_project.vectors(fresh_project.library.papers()), encoder.encode(["owls"])
    packed = PackedVectors(len(vectors) + 1, vectors.shape[1])
    packed.set_rows(np.arange(len(vectors)), vectors)
    assert packed.compute_cosines(query) == pytest.approx([*vectors @ query, 0], abs=2e-3)
    assert np.flatnonzero(packed.missing_mask).tolist() == [len(vectors)]
    assert len(PackedVectors(0, len(query)).compute_cosines(query)) == 0


def test_stored_vectors_are_not_shared_between_encoders(project, topic, encoder):
    def get_scores(project, topic=None):
        return {hit.id: hit.score for hit in project.search.find("whale calls", topic, method="dense").hits}

    initial_scores = get_scores(project), get_scores(project, topic.name)
    other = Project(project.database.path, encoder=TruncatingEncoder(encoder))
    assert other.vectors.get_coverage() == (0, project.library.count_papers())
    assert get_scores(other, topic.name) != initial_scores[1]
    library_scores = get_scores(other)
    query, *papers = other.encoder.encode(
        ["whale calls", *(p.summary for p in other.library.get_papers(library_scores))]
    )
    assert list(library_scores.values()) == pytest.approx(papers @ query, abs=3e-3)
    reopened = Project(project.database.path)
    assert (get_scores(reopened), get_scores(reopened, topic.name)) == initial_scores


def test_search_works_during_encoding_and_cancelled_encoding_resumes(tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("gist.project.repositories.vectors.SAVE_BATCH_SIZE", 64)
    rows = [{"id": f"p{n}", "title": f"Tax form {n}", "date": "2020-01-01"} for n in range(300)]
    rows += [{"id": "owls", "title": "Owls at dusk", "date": "2001-01-01"}]  # the oldest is encoded last
    (tmp_path / "papers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project = Project(tmp_path / "gist.duckdb")
    project.library.add(tmp_path / "papers.jsonl")
    interim_results = []

    def search_and_cancel(activity, done, total):
        if activity == "Encoding papers" and done:
            interim_results.append(project.search.find("owl"))
            raise Cancelled

    with pytest.raises(Cancelled):
        project.search.prepare_library(search_and_cancel)
    assert (interim_results[0].hits[0].id, interim_results[0].unencoded_count) == ("owls", 236)
    assert project.search.prepare_library() == 236
    results = project.search.find("nocturnal birds")
    assert (results.hits[0].id, results.unencoded_count) == ("owls", 0)


def test_missing_or_corrupt_model_file_raises_error(tmp_path, encoder):
    (tmp_path / "tokenizer.json").write_bytes(find_model_file(encoder.name, "tokenizer.json").read_bytes())
    with pytest.raises(GistError, match=r"has no file onnx/model_quantized\.onnx"):
        OnnxEncoder(str(tmp_path)).encode(["owls"])
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx" / "model_quantized.onnx").write_text("<html>Sign in</html>")
    with pytest.raises(GistError, match="is damaged"):
        OnnxEncoder(str(tmp_path)).encode(["owls"])


class NotFoundHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_error(404)

    do_GET = do_HEAD


def test_failed_model_download_prints_error_without_traceback(fresh_project, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), NotFoundHandler) as hub:
        hub.paths = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        hub_environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
        }
        hub_environment["HF_HUB_ETAG_TIMEOUT"] = str(10**10)  # more than epoll accepts
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        command = [sys.executable, "-m", "gist", "search", "owls", "--db", fresh_project.database.path]
        process = subprocess.run(command, env=inherited | hub_environment, capture_output=True, text=True)
        hub.shutdown()
    assert any(path.endswith(f"/{PINNED_REVISIONS[DEFAULT_ENCODER]}/tokenizer.json") for path in hub.paths)
    assert (process.returncode, process.stdout) == (1, "")
    assert (
        "Could not download" in process.stderr and "Check the model's name and the network" in process.stderr
    )
    assert "Traceback" not in process.stderr
