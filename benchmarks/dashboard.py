"""Measure dashboard latency in a real browser, and check eight concurrent sessions for lost updates.

python -m benchmarks.dashboard [--store FILE] [--only speed|sessions]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks.browsing import TIMEOUT_MS, Server, Tab, launch_chromium
from benchmarks.data import DATA
from gist.project.project import Project
from gist.project.topic import Topic
from pages.widgets.navigation import PAGE_GROUPS

TOPIC, LARGE_TOPIC = "Retrieval-Augmented Generation", "Recommender Systems"
PAGES = [title for pages in PAGE_GROUPS.values() for title in pages][::-1]
LAUNCH_COUNT, VISITS_PER_PAGE, DECISION_COUNT, SESSION_COUNT = 3, 3, 15, 8


@dataclass(frozen=True)
class ConcurrencyResult:
    edit_count: int
    edits_during_steps: int
    lost_count: int
    search_count: int


def prepare_store(project: Project, data_directory: Path) -> None:
    """Create `TOPIC` with seven steps, and `LARGE_TOPIC` from the ACM classification with one step."""
    if not project.library.count_papers():
        project.library.add(data_directory / "corpus")
    if not project.find_topic(TOPIC):
        project.create_topic(TOPIC).run()
    if not project.find_topic(LARGE_TOPIC):
        (classification,) = (data_directory / "taxonomies").glob("*ccs*")
        project.create_topic(LARGE_TOPIC, start_from=classification).advance()


def measure_seconds(action: Callable[..., object], *arguments: object) -> float:
    start_time = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start_time


def measure_first_page(browser: Browser, topic: Topic) -> float:
    """Return the seconds from starting `gist app` to the Timeline's graph, with a cold browser cache."""
    with browser.new_context() as context:
        start_time = time.perf_counter()
        with Server("app", "--db", topic.store.database.path) as server:
            tab = Tab(context, server.url).open(topic=topic.name)
            tab.page.frame_locator("iframe[title='Taxonomy graph']").locator("canvas").wait_for()
            return time.perf_counter() - start_time


def measure_latencies(browser: Browser, topic: Topic) -> dict[str, list[float]]:
    """Return the seconds from input to rendered page, by page or action. First visits are included."""
    with browser.new_context() as context, Server("app", "--db", topic.store.database.path) as server:
        tab = Tab(context, server.url).open(topic=topic.name)
        expect(tab.main).not_to_contain_text("Estimating", timeout=300_000)
        times: dict[str, list[float]] = {title: [] for title in PAGES}
        for title in PAGES * VISITS_PER_PAGE:
            times[title].append(measure_seconds(tab.navigate_to, title))
        initial_log_length = len(topic.review.log())
        tab.navigate_to("Review")
        times["decision"] = [measure_seconds(tab.press, key) for key in "aax" * (DECISION_COUNT // 3)]
        assert len(topic.review.log()) == initial_log_length + DECISION_COUNT
        assert not (errors := tab.close()), errors
        return times


def edit_while_stepping(tabs: Sequence[Tab], topic: Topic, query: str, rounds: int) -> ConcurrencyResult:
    """Run the remaining steps in the first tab while all `tabs` concurrently add a concept, then search."""
    tabs[0].open(topic=topic.name)
    tabs[0].get_button("Run all").wait_for(timeout=300_000)
    for tab in tabs[1:]:
        tab.open("taxonomy", topic=topic.name, about="Edit")
    tabs[0].click("Run all").navigate_to("Taxonomy").select_tab("Edit")
    labels, search_count = [], 0
    for round_index in range(rounds):
        for number, tab in enumerate(tabs):
            if round_index:
                tab.navigate_to("Taxonomy").select_tab("Edit")
            labels.append(f"Concept {round_index} of session {number}")
            tab.fill("Name of the new concept", labels[-1])
        for tab in [tab.start_action(tab.get_button("Add it").click) for tab in tabs]:
            tab.wait_for_rerun().navigate_to("Search")
        for tab in [tab.start_action(_submit_search, tab, query) for tab in tabs]:
            tab.wait_for_rerun().main.locator(".gist-rows").first.wait_for(timeout=120_000)
            search_count += 1
    tabs[0].navigate_to("Timeline").main.get_by_text("The topic is up to date").wait_for(timeout=600_000)
    head = topic.snapshot()
    saved_labels = {concept.label for concept in head.taxonomy.concepts.values()}
    concurrent_count = sum(d.action == "add" and d.step < head.step.number for d in head.log)
    return ConcurrencyResult(len(labels), concurrent_count, len(set(labels) - saved_labels), search_count)


def _submit_search(tab: Tab, query: str) -> None:
    box = tab.main.locator("[data-testid=stTextInput] input").first
    box.fill(query)
    box.press("Enter")


def report_speed(browser: Browser, topic: Topic) -> None:
    print(
        f"\n{len(topic.snapshot().taxonomy.concepts) - 1:,} concepts, {len(topic.review.queue())} proposals"
    )
    print(
        f"  first page       {median(measure_first_page(browser, topic) for _ in range(LAUNCH_COUNT)):.2f} s"
    )
    times = measure_latencies(browser, topic)
    times = {"page change": [time for title in PAGES for time in times[title]], **times}
    for name, values in times.items():
        print(f"  {name:16} {median(values):.2f} s at the median, {max(values):.2f} s at most")


def report_sessions(browser: Browser, topic: Topic) -> None:
    topic.rewind(1)
    with browser.new_context() as context, Server("app", "--db", topic.store.database.path) as server:
        context.set_default_timeout(TIMEOUT_MS)
        tabs = [Tab(context, server.url) for _ in range(SESSION_COUNT)]
        result = edit_while_stepping(tabs, topic, "query rewriting", rounds=2)
        errors = [error for tab in tabs for error in tab.close()]
    print(f"\n{SESSION_COUNT} sessions: {result}, {len(errors)} errors", *errors, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, help="Path at which to create or reuse the prepared store.")
    parser.add_argument("--only", choices=["speed", "sessions"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        prepared = Project(arguments.store or Path(directory) / "prepared.duckdb")
        prepare_store(prepared, DATA)
        project = Project(prepared.backup(Path(directory) / "gist.duckdb"))
        browser = launch_chromium(playwright)
        if arguments.only != "sessions":
            for name in (TOPIC, LARGE_TOPIC):
                report_speed(browser, project.topic(name))
        if arguments.only != "speed":
            report_sessions(browser, project.topic(TOPIC))


if __name__ == "__main__":
    main()
