"""Compare the encoder's throughput on titles with abstracts against sentence-transformers.

python -m benchmarks.encoding [--papers 512]
"""

import argparse
import gzip
import json
import random
import time
from collections.abc import Callable

import numpy as np

from benchmarks.data import DATA
from gist.embeddings.model_files import DEFAULT_ENCODER
from gist.embeddings.onnx_encoder import OnnxEncoder
from gist.numerics.arrays import Vectors

BASELINE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def measure_throughput(
    name: str, encode: Callable[[list[str]], Vectors], texts: list[str]
) -> tuple[Vectors, np.ndarray]:
    """Return the vectors of `texts`, and the throughput per wall-clock second and per CPU second."""
    encode(texts[:8])
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    vectors = encode(texts)
    rates = len(texts) / np.array([time.perf_counter() - wall_start, time.process_time() - cpu_start])
    print(f"| {name} | {rates[0]:.1f} | {rates[1]:.1f} |", flush=True)
    return vectors, rates


def main() -> None:
    from sentence_transformers import SentenceTransformer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=512)
    options = parser.parse_args()
    files = sorted((DATA / "corpus").iterdir())
    lines = [line for file in files for line in gzip.decompress(file.read_bytes()).splitlines()]
    rows = map(json.loads, random.Random(0).sample(lines, options.papers))
    texts = [f"{row['title']}. {row['abstract']}" for row in rows]

    print("| Encoder | Papers a second | Papers a CPU second |\n|---|---|---|")
    vectors, rates = measure_throughput("GIST", OnnxEncoder(DEFAULT_ENCODER).encode, texts)
    baseline_vectors, baseline_rates = measure_throughput(
        "sentence-transformers", SentenceTransformer(BASELINE_MODEL).encode, texts
    )
    wall_speedup, cpu_speedup = rates / baseline_rates
    cosines = (vectors * baseline_vectors).sum(axis=1)
    print(f"| Ratio | {wall_speedup:.1f} | {cpu_speedup:.1f} |")
    print(f"\nCosine to the original: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


if __name__ == "__main__":
    main()
