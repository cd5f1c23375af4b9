"""The manual's code examples, and the files that they expect."""

import csv
import json
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
EXAMPLE_SERVER_URL = "http://127.0.0.1:8080/v1"


def read_examples(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))


PYTHON_PAGES = [page for page in PAGES if read_examples(page, "python")]


def read_python_examples(page, server):
    """Return the program on `page`, with `server` in place of the example's language-model server."""
    return read_examples(page, "python").replace(EXAMPLE_SERVER_URL, server.address).replace("~/", "")


def write_example_files(directory):
    """Write the inputs that the examples name."""
    sample_directory = shutil.copytree(ROOT / "assets" / "sample", directory / "assets" / "sample")
    shutil.copytree(sample_directory, directory / "papers", ignore=shutil.ignore_patterns("*.md"))
    (directory / "library.bib").write_text("@article{owls, title={Counting owls by ear}, year={2020}}")
    (directory / "animals.tsv").write_text("animal\tbird\nbird\towl\nbird\tgull\nanimal\tfish\n")
    papers = map(json.loads, (sample_directory / "papers.jsonl").read_bytes().splitlines()[:22])
    with (directory / "accepted.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "title", "abstract"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(papers)
