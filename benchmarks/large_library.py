"""Generate a library of any size from the development corpus, for time and memory benchmarks.

Its papers share sentences, so it is unsuitable for quality benchmarks.
"""

import gzip
import json
import random
from itertools import cycle, islice
from pathlib import Path

DEFAULT_PAPER_COUNT = 270_000  # the library size in the GIST paper
_PAPERS_PER_FILE = 10_000


def write_library(corpus: Path, output_directory: Path, paper_count: int = DEFAULT_PAPER_COUNT) -> None:
    """Write `paper_count` papers as JSON Lines: the corpus in a seeded order, then variants of it.

    A variant keeps the date, the authors and the Related Work section. Its title and abstract get words from
    another paper, so that it is not a duplicate and has a distinct embedding.
    """
    originals = [
        json.loads(line)
        for file in sorted(corpus.glob("*.jsonl.gz"))
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]
    rng = random.Random(0)
    rng.shuffle(originals)
    rows = (
        _make_variant(paper, rng.choice(originals), number) if number >= len(originals) else paper
        for number, paper in enumerate(cycle(originals))
    )
    output_directory.mkdir(parents=True, exist_ok=True)
    for start in range(0, paper_count, _PAPERS_PER_FILE):
        with (output_directory / f"{start:09}.jsonl").open("w", encoding="utf-8") as file:
            for row in islice(rows, min(_PAPERS_PER_FILE, paper_count - start)):
                print(json.dumps(row), file=file)


def _make_variant(paper: dict, other: dict, number: int) -> dict:
    sentences = [*paper["abstract"].split(". ")[:-1], other["abstract"].rpartition(". ")[2]]
    return paper | {
        "id": f"derived-{number}",
        "title": f"{paper['title']}: {' '.join(other['title'].split()[-3:])} {number}",
        "abstract": ". ".join(sentences),
    }
