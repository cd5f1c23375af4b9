"""Fit and save the integration networks: python -m benchmarks.training.integration [--db STORE].

The topics are those of gold/train, with their own papers and, where labelled, with the corpus's; and
`CORPUS_TOPICS`. No topic of gold/dev or of the four surveys is used.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
from safetensors.numpy import save_file

from benchmarks.corpus_store import create_corpus_parser, open_corpus_project
from benchmarks.surveys import load_surveys
from benchmarks.training.integration.examples import TrainingTopic
from benchmarks.training.integration.fitting import fit_network
from benchmarks.training.integration.labels import read_labels
from gist import Project
from gist.budget import Budget
from gist.embeddings.cache import CachingEncoder
from gist.embeddings.encoder import Encoder
from gist.extraction.reader import LocalExtractor
from gist.integration.facets import FACET_HEADINGS
from gist.integration.graph import CandidateGraph, build_candidate_graph
from gist.integration.networks import TENSOR_KEYS, WEIGHTS_PATH, Networks
from gist.integration.values import UsageCorpus
from gist.numerics.arrays import Scores
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.names import derive_concept_id
from gist.taxonomy.partial import PartialTaxonomy
from gist.text.keys import make_name_key

CORPUS_TOPICS = (
    "Anomaly Detection",
    "Domain Adaptation",
    "Generative Adversarial Networks",
    "Human Pose Estimation",
    "Knowledge Graphs",
    "LLM Agents",
    "Reasoning in Large Language Models",
    "Recommender Systems",
    "Reinforcement Learning",
    "Semantic Segmentation",
    "Vision-Language Models",
    "Voice Conversion",
)
MAX_SECTIONS = 200
_MAX_HEADING_WORDS = 4
_SUBHEADING = re.compile(
    r"^(?:##+ |\*\*)(?:[\dA-Z][.\d]+ )?([A-Za-z][^*\n]{2,80}?)[.:]?(?:\*\*|$)", re.MULTILINE
)


def build_graph(
    topic: str, partials: Sequence[PartialTaxonomy], usage: UsageCorpus, encoder: Encoder
) -> CandidateGraph:
    return build_candidate_graph(Taxonomy.create_empty(topic), partials, Constraints(), usage, encoder)


def build_corpus_graph(project: Project, topic: str, encoder: Encoder) -> CandidateGraph:
    selection = project.library.find_topic_papers(topic)
    papers = [paper for paper in selection.papers if paper.related_work]
    batches = LocalExtractor().extract(topic, papers[:: -(-len(papers) // MAX_SECTIONS)], Budget(10**9))
    partials = [PartialTaxonomy(item.paper, item.relations) for batch in batches for item in batch]
    summaries, background = ([p.summary for p in group] for group in (selection.papers, selection.background))
    usage = UsageCorpus(summaries, background, project.vectors(selection.papers))
    return build_graph(topic, partials, usage, encoder)


def generate_topics(project: Project, encoder: Encoder) -> Iterator[TrainingTopic]:
    labels, trees = read_labels(), dict.fromkeys(CORPUS_TOPICS, None)
    for survey in load_surveys("train"):
        topic, summaries = survey.taxonomy.label(survey.taxonomy.root), [p.summary for p in survey.papers]
        graph = build_graph(topic, (), UsageCorpus(summaries, (), encoder.encode(summaries)), encoder)
        yield TrainingTopic(encoder, graph, labels["survey", derive_concept_id(topic)], survey.taxonomy)
        trees |= {topic: survey.taxonomy}
    for topic, tree in trees.items():
        if topic_labels := labels.get(("corpus", derive_concept_id(topic))):
            yield TrainingTopic(encoder, build_corpus_graph(project, topic, encoder), topic_labels, tree)


def build_heading_examples(
    project: Project, topics: Sequence[TrainingTopic], encoder: Encoder
) -> tuple[Scores, Scores]:
    """Return headings of sections and of gold/outlines as positives, and other candidates as negatives."""
    headings = [
        text for paper in project.library.papers() for text in _SUBHEADING.findall(paper.related_work or "")
    ]
    headings += (c.label for survey in load_surveys("outlines") for c in survey.taxonomy.concepts.values())
    positives = {make_name_key(text): text for text in headings if len(text.split()) <= _MAX_HEADING_WORDS}
    candidates = {make_name_key(e.qualified_name): e.qualified_name for t in topics for e in t.graph.entities}
    targets = [[key in positives, *[np.nan] * len(FACET_HEADINGS)] for key in (*positives, *candidates)]
    return encoder.encode([*positives.values(), *candidates.values()]), np.array(targets, np.float32)


def fit_networks(project: Project, topics: Sequence[TrainingTopic], encoder: Encoder) -> Networks:
    facet_examples = (topic.build_facet_examples() for topic in topics)
    name = fit_network([build_heading_examples(project, topics, encoder), *facet_examples], 32, 0.3)
    concept = fit_network((topic.build_concept_examples(name) for topic in topics), 48, 0.1)
    prior = fit_network((topic.build_prior_examples() for topic in topics), 24, 0.5)
    networks = Networks(name, concept, prior, pair=concept)  # the pair network's inputs need the other three
    pair = fit_network((topic.build_pair_examples(networks) for topic in topics), 32, 0.1)
    return networks._replace(pair=pair)


def save_networks(networks: Networks) -> None:
    tensors = (network.to_tensors(name, TENSOR_KEYS) for name, network in networks._asdict().items())
    save_file({key: tensor for group in tensors for key, tensor in group.items()}, WEIGHTS_PATH)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        project = open_corpus_project(create_corpus_parser(__doc__).parse_args(), directory)
        encoder = CachingEncoder(project.encoder)
        save_networks(fit_networks(project, list(generate_topics(project, encoder)), encoder))


if __name__ == "__main__":
    main()
