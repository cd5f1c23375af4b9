"""Measure the accuracy of the Related Work detector on real files of every format.

labels/related_work.tsv gives each file's section as offsets into `read_reference_text`, or none. A detection
is correct if its word bigrams have a precision of 0.9 and a recall of 0.7 against that span, which also
contains captions, tables and footnotes.

    python -m benchmarks.detector
"""

import csv
import gzip
import html
import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pypdfium2

from benchmarks.data import DATA
from gist.corpus.files import read_paths
from gist.corpus.outline import strip_section_number
from gist.corpus.related_work import classify_heading
from gist.corpus.values import Record
from gist.progress import ignore_progress

LABELS = Path(__file__).parent / "labels" / "related_work.tsv"


class DetectionResult(NamedTuple):
    file: str
    outcome: str  # right, wrong, missed, false find, or rightly none
    precision: float = 0.0
    recall: float = 0.0


def read_reference_text(path: Path) -> str:
    """Return the text of `path`, read independently of GIST's readers."""
    if path.suffix == ".pdf":
        return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    return path.read_text(encoding="utf-8")


def evaluate_detector(formats_directory: Path) -> list[DetectionResult]:
    with LABELS.open(encoding="utf-8") as file:
        return [_evaluate_file(formats_directory, label) for label in csv.DictReader(file, delimiter="\t")]


def _evaluate_file(formats_directory: Path, label: dict[str, str]) -> DetectionResult:
    path = formats_directory / label["file"]
    [record] = read_paths([path], ignore_progress)
    section = record.related_work if isinstance(record, Record) else None
    if label["start"] == "-":
        return DetectionResult(label["file"], "false find" if section else "rightly none")
    if not section:
        return DetectionResult(label["file"], "missed")
    detected = _extract_bigrams(section)
    expected = _extract_bigrams(
        _strip_markup(read_reference_text(path)[int(label["start"]) : int(label["end"])])
    )
    precision, recall = len(detected & expected) / len(detected), len(detected & expected) / len(expected)
    return DetectionResult(
        label["file"], "right" if precision >= 0.9 and recall >= 0.7 else "wrong", precision, recall
    )


def _strip_markup(markup: str) -> str:
    non_prose = (
        r"(?s)<(figure|math|button)\b.*?</\1>|\\begin\{table\}.*?\\end\{table\}|(?m:^\|[^\n]*)|\]\(\S+\)"
    )
    return html.unescape(re.sub(r"<[^<>]*>", " ", re.sub(non_prose, " ", markup))).replace("\ufffe", "")


def _extract_bigrams(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"[a-z]{3,}", re.sub(r"\$[^$]*\$|-", "", text.lower()))))


def main() -> None:
    results = evaluate_detector(DATA / "formats")
    for kind in ("html", "markdown", "tei", "pdf"):
        print(kind, dict(Counter(v.outcome for v in results if v.file.startswith(f"{kind}/"))))
    for result in results:
        if result.outcome != "rightly none" and (result.precision < 0.97 or result.recall < 0.9):
            print("  {}: {}, precision {:.2f}, recall {:.2f}".format(*result))
    lines = (
        line for file in DATA.glob("corpus/*.gz") for line in gzip.decompress(file.read_bytes()).splitlines()
    )
    titles = [title for line in lines if (title := json.loads(line)["related_work_heading"])]
    recognized_count = sum(bool(classify_heading(strip_section_number(title))) for title in titles)
    print(f"Headings of the corpus recognised: {recognized_count:,} of {len(titles):,}")


if __name__ == "__main__":
    main()
