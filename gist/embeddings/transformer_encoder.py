"""The encoder for sentence-transformers models."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gist.embeddings.model_files import (
    load_pretrained,
)
from gist.numerics.arrays import Vectors
from gist.numerics.vectors import normalize_rows

_GPU_BATCH_SIZE = 64


class TransformerEncoder:
    """Any sentence-transformers model, on a GPU if there is one."""

    def __init__(self, model: str, name: str | None = None) -> None:
        self.name = name or model
        self._model = model

    @cached_property
    def _runtime(self) -> Any:
        from sentence_transformers import SentenceTransformer

        advice = "Check that it is a sentence-transformers model, and the network; it is needed only once."
        return load_pretrained(SentenceTransformer, self._model, advice)

    def encode(self, texts: Sequence[str]) -> Vectors:
        # Padding changes a vector's low-order bits. Only on a GPU does batching gain enough to justify it.
        batch_size = 1 if self._runtime.device.type == "cpu" else _GPU_BATCH_SIZE
        vectors = self._runtime.encode(list(texts) or [""], batch_size=batch_size, show_progress_bar=False)
        return normalize_rows(vectors.astype(np.float32))[: len(texts)]
