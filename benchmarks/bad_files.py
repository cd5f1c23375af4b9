"""Import invalid files, and worst-case files just within the limits, under memory and CPU time limits.

python -m benchmarks.bad_files
"""

import gzip
import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from gist.corpus import limits
from gist.corpus.limits import MB
from gist.files import tables

MAX_MEMORY_BYTES = 2_000 * MB
MAX_CPU_SECONDS = 30
_PAPER = b"# Walls\n\n## Related Work\n\n"
_ENTITIES = b"".join(b'<!ENTITY e%d "%s">' % (n + 1, b"&e%d;" % n * 10) for n in range(9))
_DOCTYPE = b'<!DOCTYPE TEI [<!ENTITY e0 "moss">%s]>' % _ENTITIES


def make_zip(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def iter_invalid_files() -> Iterator[tuple[str, bytes | int, str]]:
    """Yield (file name, content or size in bytes, expected substring of the error message)."""
    for suffix in ("pdf", "html", "md", "xml", "json", "bib", "ris", "csv", "xlsx"):
        yield f"huge.{suffix}", 5_000 * MB, "larger than"
    yield "long-line.jsonl", 3 * limits.MAX_LINE_BYTES, "larger than 5 MB"
    yield "long-entry.bib", b"@a{" * limits.MAX_ENTRY_BYTES, "larger than 1 MB"
    yield "long-title.jsonl", b'{"title": "%s"}' % (b"a" * 1_001), "title has 1,001 characters"
    yield "long.md", b"a" * (limits.MAX_MARKDOWN_LENGTH + 1), "characters, and the limit"
    yield "marks.md", b"![" * (limits.MAX_MARKDOWN_DELIMITERS + 1), "marks, and the limit"
    yield "tags.html", b"<p>a" * (limits.MAX_DOCUMENT_TAGS + 1), "tags, and the limit"
    yield "tags.xml", b"<TEI>" + b"<p/>" * limits.MAX_DOCUMENT_TAGS, "tags, and the limit"
    yield "values.json", b"[" + b"{}," * (limits.MAX_JSON_DELIMITERS // 2), "commas, and the limit"
    yield "cells.csv", b"title\n" + b"," * (tables.MAX_SEPARATORS + 1), "cells, the limit"
    yield "junk.jsonl", b"x\n" * MB, "10,000 entries in a row"

    yield "deep.json", b"[" * 100_000, "nested too deeply"
    yield "deep.html", b"<div>" * 100_000, "nested over 256"
    yield "deep.xml", b"<TEI>" + b"<div>" * 100_000, "depth"
    yield "deep.md", b"---\ntitle:\n" + b"- " * 9_000 + b"\n---\n", "not valid YAML"
    yield "entities.xml", _DOCTYPE + b"<TEI><text><body><p>&e9;</p></body></text></TEI>", "amplification"

    blank = b"\n" * (limits.EXPANSION_CHECK_MIN_BYTES + 1)
    yield "bomb.zip", make_zip({"a.jsonl": blank}), "zip bomb"
    yield "bomb.jsonl.gz", gzip.compress(b" " * 10 * MB) * 1_000, "zip bomb"  # 10 GB
    yield "bomb.xlsx", make_zip({"xl/workbook.xml": blank}), "unpacks to"
    yield "bombs.zip", make_zip({f"{n}.md": b" " * 4 * MB for n in range(9)}), "on were not read"
    yield "deep.zip", make_zip({"b.zip": make_zip({"c.zip": make_zip({"d.zip": b"PK"})})}), "within 3 other"


def iter_worst_case_files() -> Iterator[tuple[str, bytes]]:
    """Yield (file name, content) for the most expensive known inputs within the limits."""
    yield "marks.md", _PAPER + b"![" * (limits.MAX_MARKDOWN_DELIMITERS - 9)
    yield "headings.md", _PAPER + b"# Related Work\nx\n" * (limits.MAX_MARKDOWN_DELIMITERS // 2 - 9)
    yield "long.md", _PAPER + b"a&" * (limits.MAX_MARKDOWN_LENGTH // 2 - 99)
    yield "brackets.md", b"---\ntitle: " + b"[" * 19_000 + b"\n---\n"
    yield "tags.html", b"<h2>Related Work</h2>" + b"<p>a" * (limits.MAX_DOCUMENT_TAGS - 9)
    yield (
        "tags.xml",
        b"<TEI><text><body>%s</body></text></TEI>" % (b"<p>a</p>" * (limits.MAX_DOCUMENT_TAGS // 2 - 9)),
    )
    yield "values.json", b"[" + b"[]," * (limits.MAX_JSON_DELIMITERS // 2 - 9) + b"0]"
    yield "cells.csv", b"title\n" + b"," * tables.MAX_SEPARATORS
    yield "entry.bib", b"@a{" * (limits.MAX_ENTRY_BYTES // 3)
    yield "blank.jsonl.gz", gzip.compress(b"\n" * limits.EXPANSION_CHECK_MIN_BYTES)


def write_file(path: Path, content: bytes | int) -> None:
    """Write `content` to `path`; an integer creates a sparse file of that size."""
    with path.open("wb") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)


def run_limited_import(path: Path, store_path: Path) -> subprocess.CompletedProcess[str]:
    """Run `gist import` under `MAX_MEMORY_BYTES` and `MAX_CPU_SECONDS`. Linux only."""
    import resource

    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))

    command = [sys.executable, "-m", "gist", "import", str(path), "--verbose", "--db", str(store_path)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", preexec_fn=set_limits, check=False)


def main() -> None:
    failed = False
    with tempfile.TemporaryDirectory() as directory:
        (invalid_directory := Path(directory, "refused")).mkdir()
        for name, content, _ in iter_invalid_files():
            write_file(invalid_directory / name, content)
        for name, content in iter_worst_case_files():
            write_file(Path(directory, name), content)
        for path in sorted(Path(directory).iterdir()):
            start_time = sum(os.times()[2:4])
            result = run_limited_import(path, Path(directory, "gist.duckdb"))
            seconds = sum(os.times()[2:4]) - start_time
            failed |= (was_killed := not result.stdout.startswith("Added"))
            print(f"{path.name:<16}{seconds:5.1f} s of CPU{'  STOPPED' * was_killed}", flush=True)
    if failed:
        sys.exit("An import exceeded MAX_MEMORY_BYTES or MAX_CPU_SECONDS.")


if __name__ == "__main__":
    main()
