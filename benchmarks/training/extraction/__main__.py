"""Trains the local extractor and writes its weights: python -m benchmarks.training.extraction."""

import typer
from safetensors.numpy import save_file

from benchmarks.data import DATA
from benchmarks.training.extraction.distillation import build_stem_embeddings
from benchmarks.training.extraction.labelled_sections import read_corpus, read_labelled_sections
from benchmarks.training.extraction.stages import train_scorers
from benchmarks.training.extraction.training_examples import build_training_examples
from benchmarks.training.extraction.word_usage import count_word_usage
from gist.embeddings.stem_embeddings import EMBEDDINGS_PATH
from gist.extraction.reader import SCORERS_PATH
from gist.text.lexicon import LEXICON_PATH


def main(
    words: bool = typer.Option(False, help="Rebuild the lexicon and the stem embeddings first."),
) -> None:
    papers = read_corpus(DATA)
    if words:
        sections = [paper.related_work or "" for paper in papers.values()]
        save_file(count_word_usage(sections), LEXICON_PATH)
        save_file(build_stem_embeddings(sections), EMBEDDINGS_PATH)
    train_scorers(list(build_training_examples(read_labelled_sections(papers)))).save(SCORERS_PATH)
    print(f"Wrote {SCORERS_PATH}. Change LocalExtractor.name.")


typer.run(main)
