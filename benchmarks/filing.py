"""Time a filing decision and the pages that show papers, with the time inside `assign_papers` apart.

    python -m benchmarks.filing [--db FILE]

The large topic is synthetic: the 500 ACM concepts nearest to the root, with 5,000 corpus papers in step 0.
"""

import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from playwright.sync_api import Browser, sync_playwright

from benchmarks.browsing import Server, Tab, launch_chromium
from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.dashboard import TOPIC, measure_seconds
from benchmarks.data import DATA
from gist import Project
from gist.assignment.assign import assign_papers
from gist.assignment.result import PaperAssignments
from gist.interchange.reading import read_taxonomy
from gist.pipeline.values import StepPaper
from gist.project.repositories.step_rows import PAPER
from gist.project.topic import Topic
from storage.rows import insert_ordered_rows

LARGE_TOPIC, CONCEPT_COUNT, PAPER_COUNT, REPEAT_COUNT = "Computing", 500, 5_000, 3


def create_large_topic(project: Project) -> None:
    taxonomy = read_taxonomy(next((DATA / "taxonomies").glob("*ccs*"))).truncate(CONCEPT_COUNT)
    step = project.create_topic(LARGE_TOPIC, {"steps": 1}, start_from=taxonomy).snapshot().step
    records = islice(project.library.iterate_records(), PAPER_COUNT)
    rows = [PAPER.to_row(StepPaper(record.id, 1, "over budget")) for record in records]
    with project.store.begin_write() as cursor:
        insert_ordered_rows(cursor, "step_papers", {"step": step.id}, rows)


def measure_facade(path: Path, topic_name: str) -> dict[str, list[float]]:
    """Return seconds by operation. A decision's time ends when its assignments are computed and stored."""
    Project(path).topic(topic_name).get_assignments()
    topic = Project(path).topic(topic_name)
    times = {"load from the store": [measure_seconds(topic.get_assignments)]}
    assignments, scoring_seconds = topic.get_assignments(), []
    times["first reason"] = [measure_seconds(topic.describe_papers, assignments.paper_ids[:1])]

    def assign_with_timing(*arguments: Any) -> PaperAssignments:
        start_time = time.perf_counter()
        result = assign_papers(*arguments)
        scoring_seconds.append(time.perf_counter() - start_time)
        return result

    def file_papers(index: int) -> None:
        topic.review.file_papers(assignments.paper_ids[index::20], assignments.concept_ids[1])
        _ = topic.get_assignments().paper_counts

    with patch("gist.project.step_indexes.assign_papers", assign_with_timing):
        totals = [measure_seconds(file_papers, index) for index in range(REPEAT_COUNT)]
    times["assign_papers"] = scoring_seconds
    times["rest of a decision"] = [total - part for total, part in zip(totals, scoring_seconds, strict=True)]
    return times


def measure_pages(browser: Browser, topic: Topic) -> dict[str, list[float]]:
    """Return the seconds from input to rendered page, by action. First visits are included."""
    times: dict[str, list[float]] = {}

    def measure_click(name: str, click: object) -> None:
        times.setdefault(name, []).append(measure_seconds(tab.run_and_wait, click))

    with browser.new_context() as context, Server("app", "--db", topic.store.database.path) as server:
        tab = Tab(context, server.url).open("browse", topic=topic.name)
        for _ in range(REPEAT_COUNT):
            for title in ("Taxonomy", "Browse"):
                measure_click(f"open {title}", tab.sidebar.get_by_role("link", name=title).click)
        tab.open("taxonomy", topic=topic.name, about="Papers")
        for page in range(2, REPEAT_COUNT + 2):
            measure_click(
                "next page of papers", tab.main.get_by_role("button", name=f"Page {page}").first.click
            )
            measure_click("tick a paper", tab.main.locator(".st-key-paper-list label").first.click)
            measure_click("decision in the browser", tab.get_button("Unfile").click)
        assert not (errors := tab.close()), errors
    return times


def main() -> None:
    options = create_corpus_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        prepared = open_corpus_project(options, directory)
        if not prepared.find_topic(TOPIC):
            prepared.create_topic(TOPIC, {"steps": 1}).run()
        if not prepared.find_topic(LARGE_TOPIC):
            create_large_topic(prepared)
        path, browser = prepared.backup(Path(directory) / "copy.duckdb"), launch_chromium(playwright)
        for name in (TOPIC, LARGE_TOPIC):
            times, topic = measure_facade(path, name), Project(path).topic(name)
            paper_count, column_count = topic.get_assignments().probabilities.shape
            print(f"{column_count - 1:,} concepts, {paper_count:,} papers")
            for operation, values in (times | measure_pages(browser, topic)).items():
                print(f"  {operation:24} {median(values):.2f} s at the median, {max(values):.2f} s at most")


if __name__ == "__main__":
    main()
