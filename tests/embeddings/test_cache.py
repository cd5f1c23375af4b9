import numpy as np
import pytest

from gist.embeddings import cache
from gist.embeddings.cache import CachingEncoder
from gist.errors import Cancelled


class RecordingEncoder:
    def __init__(self, encoder):
        self._encoder, self.texts = encoder, []

    def encode(self, texts):
        self.texts += texts
        return self._encoder.encode(texts)


class MemoryStore:
    def __init__(self):
        self.vectors = {}

    def load_vectors(self, texts):
        return {text: self.vectors[text] for text in texts if text in self.vectors}

    def save_vectors(self, vectors):
        self.vectors |= vectors


def test_request_larger_than_cache_is_complete_and_evicts_oldest_text(encoder, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_CACHED_VECTORS", 2)
    recorder, texts = RecordingEncoder(encoder), ["owl", "bat", "owl", "fox"]
    caching_encoder = CachingEncoder(recorder)
    assert np.array_equal(caching_encoder.encode(texts), encoder.encode(texts))
    caching_encoder.encode(["fox", "owl"])
    assert recorder.texts == ["owl", "bat", "fox", "owl"]


def test_batches_saved_before_cancellation_are_not_encoded_again(encoder, monkeypatch):
    def cancel_after_first_batch(done_count, total_count):
        if done_count:
            raise Cancelled

    monkeypatch.setattr(cache, "SAVE_BATCH_SIZE", 2)
    recorder, store, texts = RecordingEncoder(encoder), MemoryStore(), ["owl", "bat", "fox"]
    with pytest.raises(Cancelled):
        CachingEncoder(recorder, store).encode(texts, on_progress=cancel_after_first_batch)
    assert np.array_equal(CachingEncoder(recorder, store).encode(texts), encoder.encode(texts))
    assert recorder.texts == texts
