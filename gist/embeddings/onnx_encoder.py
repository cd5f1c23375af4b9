"""The default encoder, which runs without torch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gist.embeddings.model_files import (
    DEFAULT_ENCODER,
    find_model_file,
    hash_files,
)
from gist.environment import Environment
from gist.errors import GistError
from gist.numerics.arrays import Vectors

MAX_WORD_PIECES = 256
_MAX_CACHED_LENGTH = 200  # labels recur between steps; the store caches abstracts
ONNX_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
DEFAULT_DIGEST = "cdac830411c9500aa45531edcdc32a268a30624cc59d2d4b41a81fcdf00805c6"


class OnnxEncoder:
    """A mean-pooled sentence encoder in int8.

    Each text is a batch of one, on its own thread: int8 scales are computed per batch, so a vector would
    otherwise depend on the other texts, and padding would waste computation.
    """

    def __init__(self, model: str, name: str | None = None) -> None:
        self.name = name or model
        self._model = model
        self._encode_cached = lru_cache(maxsize=100_000)(self._run_model)

    @cached_property
    def _runtime(self) -> tuple[Any, Any, set[str]]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer_path, weights_path = paths = [find_model_file(self._model, name) for name in ONNX_FILES]
        corrupt_error = GistError(
            f"The model {self._model} is damaged. Delete {tokenizer_path.parent} and retry."
        )
        if self.name == DEFAULT_ENCODER and hash_files(paths) != DEFAULT_DIGEST:
            raise corrupt_error
        onnxruntime.disable_telemetry_events()  # in case the caller imported onnxruntime before gist
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # no thread pool, so no busy-waiting
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_path))
            session = onnxruntime.InferenceSession(weights_path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library's errors have a narrower base class
            raise corrupt_error from error
        tokenizer.enable_truncation(MAX_WORD_PIECES)
        tokenizer.no_padding()
        return tokenizer, session, {entry.name for entry in session.get_inputs()}

    def encode(self, texts: Sequence[str]) -> Vectors:
        _ = self._runtime  # loaded once, before the threads start
        if len(texts) < 4:
            return np.array([self._encode_text(text) for text in [*texts, ""]])[:-1]
        thread_count = int(Environment().omp_num_threads or 0) or os.process_cpu_count()
        with ThreadPoolExecutor(thread_count) as executor:
            return np.array(list(executor.map(self._encode_text, texts)))

    def _encode_text(self, text: str) -> Vectors:
        return self._encode_cached(text) if len(text) <= _MAX_CACHED_LENGTH else self._run_model(text)

    def _run_model(self, text: str) -> Vectors:
        tokenizer, session, input_names = self._runtime
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {name: inputs[name] for name in input_names})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
