"""Select the encoder for a model name or directory."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from gist.embeddings.encoder import Encoder
from gist.embeddings.model_files import (
    DEFAULT_ENCODER,
    find_model_file,
    hash_files,
    split_revision,
)
from gist.embeddings.onnx_encoder import DEFAULT_DIGEST, ONNX_FILES, OnnxEncoder
from gist.embeddings.transformer_encoder import TransformerEncoder
from gist.environment import Environment
from gist.numerics.arrays import Vectors

_MODEL_SUFFIXES = {".safetensors", ".bin", ".onnx", ".json"}


class ConfiguredEncoder:
    """The encoder for a user's `model`. Its format and revision are resolved on first use."""

    def __init__(self, model: str) -> None:
        self._model = model

    @property
    def name(self) -> str:
        return self._encoder.name

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self._encoder.encode(texts)

    @cached_property
    def _encoder(self) -> Encoder:
        marker_path = find_model_file(self._model, ONNX_FILES[1], "modules.json", "config.json")
        is_onnx = marker_path.suffix == ".onnx"
        directory = marker_path.parents[int(is_onnx)]
        if Path(self._model).is_dir():
            model = self._model
            paths = sorted(path for path in directory.rglob("*") if path.suffix in _MODEL_SUFFIXES)
            name = f"{directory.resolve().name}@{hash_files(paths)[:16]}"
        else:  # the hub names a snapshot's directory after its commit
            model = name = f"{split_revision(self._model)[0]}@{directory.name}"
        if not is_onnx:
            return TransformerEncoder(model, name)
        digest = hash_files([find_model_file(model, file_name) for file_name in ONNX_FILES])
        return OnnxEncoder(model, DEFAULT_ENCODER if digest == DEFAULT_DIGEST else name)


def get_default_encoder() -> Encoder:
    """Return the encoder that GIST_ENCODER names, or all-MiniLM-L6-v2. It loads on first use."""
    return _open_encoder(Environment().gist_encoder or DEFAULT_ENCODER)


def get_reference_encoder(encoder: Encoder) -> Encoder:
    """Return the encoder to which the bundled weights were fitted: `encoder` itself, if it is that one."""
    return encoder if encoder.name == DEFAULT_ENCODER else _open_encoder(DEFAULT_ENCODER)


@cache
def _open_encoder(model: str) -> Encoder:
    return OnnxEncoder(model) if model == DEFAULT_ENCODER else ConfiguredEncoder(model)
