"""The model-labelled training sections. None is on a topic that the benchmarks score."""

import datetime
import gzip
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gist.corpus.paper import Paper
from gist.text.lexicon import load_lexicon
from gist.text.markdown_tokens import tokenize_markdown
from gist.text.stems import stem_content_words

LABELS_PATH = Path(__file__).with_name("labels.jsonl")
_GENERIC_SUFFIXES = ("methods", "approaches", "models", "techniques", "tasks")


@dataclass(frozen=True)
class Label:
    parent: str | None
    name: str
    offset: int  # in the section


@dataclass(frozen=True)
class LabelledSection:
    topic: str
    paper: Paper
    labels: tuple[Label, ...]


def read_corpus(data_directory: Path) -> dict[str, Paper]:
    papers = {}
    for file in sorted((data_directory / "corpus").glob("*.jsonl.gz")):
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                date = datetime.date.fromisoformat(row["date"])
                papers[row["id"]] = Paper(
                    row["id"], row["title"], date, row["abstract"], (), row["related_work"]
                )
    return papers


def read_labelled_sections(papers: Mapping[str, Paper]) -> Iterator[LabelledSection]:
    """Read LABELS_PATH, where a concept has the offsets of its words and the index of its parent."""
    for row in map(json.loads, LABELS_PATH.read_text(encoding="utf-8").splitlines()):
        paper = papers[row["paper"]]
        labels: list[Label] = []
        for concept in row["concepts"]:
            words = [
                word
                for span in concept["spans"]
                for word in tokenize_markdown(paper.related_work or "", *span)
            ]
            name = " ".join(word.text for word in load_lexicon().repair_hyphenation(words))
            parent = None if concept["parent"] is None else labels[concept["parent"]].name
            labels.append(Label(parent, name, concept["spans"][0][0]))
        yield LabelledSection(row["topic"], paper, tuple(labels))


def mask_topic(labelled: LabelledSection) -> LabelledSection:
    """Simulate an out-of-domain topic: reverse its name, so that only title and abstract contain it."""
    paper, topic = labelled.paper, labelled.topic[::-1]
    topic_stems = set(stem_content_words(labelled.topic))
    title, abstract = (
        f"{topic} {text}" if topic_stems <= set(stem_content_words(text)) else text
        for text in (paper.title, paper.abstract)
    )
    return LabelledSection(topic, replace(paper, title=title, abstract=abstract), labelled.labels)


def narrow_topic(labelled: LabelledSection) -> Iterator[LabelledSection]:
    """Yield variants with a labelled category as the topic, so that the rest is a hard negative."""
    for topic in dict.fromkeys(label.parent for label in labelled.labels):
        if topic is None or topic.lower().endswith(_GENERIC_SUFFIXES):
            continue
        descendants = {topic}
        for _ in labelled.labels:
            descendants |= {label.name for label in labelled.labels if label.parent in descendants}
        labels = [
            replace(label, parent=None) if label.parent == topic else label
            for label in labelled.labels
            if label.parent in descendants
        ]
        if len(labels) > 1:
            yield LabelledSection(topic, labelled.paper, tuple(labels))
