"""Load the development corpus into a store that benchmarks can share, with its embeddings."""

import argparse
from pathlib import Path

from benchmarks.data import DATA
from gist import Project
from gist.project.topic import Topic


def create_corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--db", type=Path, help="persistent store for the corpus, its vectors and its topics")
    return parser


def open_corpus_project(options: argparse.Namespace, temporary_directory: Path | str) -> Project:
    project = Project(options.db or Path(temporary_directory) / "corpus.duckdb")
    if not project.library.count_papers():
        project.library.add(DATA / "corpus")
    return project


def build_topic(project: Project, name: str) -> Topic:
    """Return the topic `name` with all its steps run. A missing one is created with the default settings."""
    topic = project.find_topic(name) or project.create_topic(name)
    topic.run()
    return topic
