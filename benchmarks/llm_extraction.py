"""Measure tokens saved and labelled edges lost by passage selection, or run LLM extraction on a real model.

python -m benchmarks.llm_extraction [--model NAME [--address URL] [--papers N]]
"""

import argparse
import datetime
import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import DATA
from gist.budget import Budget, Charge, count_tokens
from gist.corpus.paper import Paper
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.factory import get_default_encoder
from gist.extraction.llm.extractor import LlmExtractor
from gist.extraction.llm.passage import MIN_RELEVANCE, select_passage
from gist.llm.settings import LlmSettings

PASSAGE_TOKENS = LlmSettings.model_fields["max_passage_tokens"].default


@dataclass(frozen=True)
class LabelledPaper:
    topic: str
    paper: Paper
    edges: list[dict[str, str]]


def load_labelled_papers(data_directory: Path) -> list[LabelledPaper]:
    rows = [
        (
            json.loads((data_directory / "surveys" / f"{file.stem}.json").read_bytes())["topic"],
            json.loads(line),
        )
        for file in sorted((data_directory / "extractions").glob("*.jsonl"))
        for line in file.read_bytes().splitlines()
    ]
    required_ids, papers = {row["paper"] for _, row in rows}, {}
    for file in (data_directory / "corpus").glob("*.jsonl.gz"):
        for record in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
            if (id := record["id"]) in required_ids:
                papers[id] = Paper(
                    id, record["title"], datetime.date.min, related_work=record["related_work"]
                )
    return [LabelledPaper(topic, papers[row["paper"]], row["edges"]) for topic, row in rows]


def report_savings(cases: list[LabelledPaper]) -> None:
    """Print the trade-off per setting. An edge is lost if its quote is not in the selected passage."""
    total_tokens = sum(count_tokens(case.paper.related_work or "") for case in cases)
    encoder = CachingEncoder(get_default_encoder())
    edge_count = sum(len(case.edges) for case in cases)
    print(f"{len(cases)} sections, {total_tokens:,} tokens, {edge_count:,} labelled edges")
    for name, max_tokens, min_relevance in [
        ("no citations, formulas or markup", 10**6, -1.0),
        (f"default: relevance {MIN_RELEVANCE}, {PASSAGE_TOKENS} tokens", PASSAGE_TOKENS, MIN_RELEVANCE),
        ("relevance 0.2", PASSAGE_TOKENS, 0.2),
        ("relevance 0.37", PASSAGE_TOKENS, 0.37),
        ("400 tokens", 400, MIN_RELEVANCE),
    ]:
        sent_tokens = lost_count = 0
        for case in cases:
            passage = select_passage(
                case.topic, case.paper.related_work or "", encoder, max_tokens, min_relevance
            )
            sent_tokens += count_tokens(passage.text)
            lost_count += sum(passage.find_quote(edge["quote"]) is None for edge in case.edges)
        saved, lost = 1 - sent_tokens / total_tokens, lost_count / edge_count
        print(f"{name:40} tokens saved {saved:6.1%}   edges lost {lost:5.1%}", flush=True)


def run_model(cases: list[LabelledPaper], settings: LlmSettings, count: int) -> None:
    """Extract from `count` short sections that have labelled edges, and print the costs and results."""
    short_cases = [
        case for case in cases if len(case.edges) >= 3 and len(case.paper.related_work or "") < 2000
    ]
    extractor = LlmExtractor(settings, get_default_encoder())
    selected = [case for case in short_cases if case.topic == short_cases[-1].topic][:count]
    reserved: list[Charge] = []
    budget, topic = Budget(10**6, record=reserved.append), selected[0].topic
    batches = extractor.extract(topic, [case.paper for case in selected], budget)
    extractions = {extraction.paper: extraction for batch in batches for extraction in batch}
    settled = reserved + budget.pop_unrecorded()
    for case in selected:
        id, extraction = case.paper.id, extractions[case.paper.id]
        reserved_tokens = next(charge.tokens for charge in reserved if charge.subject == id)
        paid = sum(charge.tokens for charge in settled if charge.subject == id)
        estimated = extractor.estimate_tokens(topic, case.paper)
        print(f"{topic}, {id}: estimated {estimated}, reserved {reserved_tokens}, paid {paid}")
        print("  labelled:", "; ".join(edge["child"] for edge in case.edges))
        edges_text = "; ".join(f"{edge.parent or '(topic)'} > {edge.child}" for edge in extraction.relations)
        print("  found:   ", extraction.error_message or edges_text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--address")
    parser.add_argument("--papers", type=int, default=4)
    arguments = parser.parse_args()
    cases = load_labelled_papers(DATA)
    if not arguments.model:
        report_savings(cases)
        return
    settings = LlmSettings(
        backend="endpoint" if arguments.address else "local",
        model=arguments.model,
        address=arguments.address,
        timeout=3600,
    )
    run_model(cases, settings, arguments.papers)


if __name__ == "__main__":
    main()
