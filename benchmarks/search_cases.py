"""Search queries with relevance labels, from a survey's tree and the papers that it files (§7.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.surveys import Survey
from gist import Project
from gist.assignment.assign import assign_papers
from gist.assignment.collection import PaperCollection
from gist.corpus.paper import Paper
from gist.embeddings.cache import CachingEncoder
from gist.numerics.arrays import Flags
from gist.search.bm25 import Bm25
from gist.search.routing import TopicSearch
from gist.search.topic_index import TopicIndex
from gist.taxonomy.model import Taxonomy
from gist.text.keys import make_name_key
from gist.text.search_terms import extract_terms

HEADING_KINDS = ("keywords", "sentences")
KNOWN_ITEM_KINDS = ("titles", "rare terms")
SENTENCE_TEMPLATES = (
    "What work has been done on {concept}?",
    "Find papers about {concept} for {topic}.",
    "I am looking for studies that deal with {concept}.",
    "How is {concept} used in research on {topic}?",
    "Recent advances in {concept} and their limitations",
    "Which approaches to {concept} should a newcomer read first?",
    "Can you recommend good references on {concept} in the context of {topic}?",
)
MIN_RELEVANT_PAPERS = 2
KNOWN_ITEM_COUNT = 20
MAX_RARE_TERM_PAPERS = 3


@dataclass(frozen=True)
class Query:
    kind: str
    text: str
    is_relevant: Flags


@dataclass(frozen=True)
class Case:
    """The topic's and the survey's papers, under a taxonomy that GIST built without the survey's tree."""

    topic: str
    search: TopicSearch
    is_in_survey: Flags  # the relevance of the other papers to a heading is unknown
    queries: list[Query]


def build_corpus_topic(project: Project, survey: Survey) -> tuple[Taxonomy, list[Paper]]:
    """Build the survey's topic from the corpus in one step, unless `project` has it already."""
    name = survey.taxonomy.label(survey.taxonomy.root)
    topic = project.find_topic(name) or project.create_topic(name, {"steps": 1}, warn=lambda message: None)
    topic.run()
    snapshot = topic.snapshot()
    return snapshot.taxonomy, project.library.get_summaries([entry.paper for entry in snapshot.papers])


def build_case(project: Project, survey: Survey, tree: Taxonomy, topic_papers: Sequence[Paper]) -> Case:
    """Assign `topic_papers` and the papers of `survey` to `tree`, without adding any to the library."""
    by_title = {make_name_key(paper.title): paper for paper in topic_papers}
    topic_vectors, encoder = project.vectors(list(by_title.values())), CachingEncoder(project.encoder)
    for paper in survey.papers:
        by_title.setdefault(make_name_key(paper.title), paper)
    papers = list(by_title.values())
    survey_vectors = encoder.encode([paper.summary for paper in papers[len(topic_vectors) :]])
    vectors = np.concatenate([topic_vectors, survey_vectors])
    assignments = assign_papers(tree, PaperCollection(papers, vectors), encoder)
    index = TopicIndex(papers, vectors, Bm25.from_texts([paper.summary for paper in papers]))

    taxonomy, rows = survey.taxonomy, {title: row for row, title in enumerate(by_title)}
    masks = {concept: np.zeros(len(papers), bool) for concept in taxonomy.concepts}
    for paper in survey.papers:
        for concept in survey.concepts_by_paper[paper.id]:
            for id in (concept, *taxonomy.get_ancestors(concept)):
                masks[id][rows[make_name_key(paper.title)]] = True
    topic, is_in_survey = taxonomy.label(taxonomy.root), masks.pop(taxonomy.root)
    queries = list(_generate_known_item_queries(papers))
    for number, (concept, mask) in enumerate(masks.items()):
        if mask.sum() >= MIN_RELEVANT_PAPERS:
            heading, template = taxonomy.label(concept), SENTENCE_TEMPLATES[number % len(SENTENCE_TEMPLATES)]
            sentence = template.format(concept=heading, topic=topic)
            queries += Query("keywords", heading, mask), Query("sentences", sentence, mask)
    return Case(topic, TopicSearch(assignments, index, encoder), is_in_survey, queries)


def _generate_known_item_queries(papers: Sequence[Paper]) -> Iterator[Query]:
    """Yield full titles, and words whose stem occurs in at most `MAX_RARE_TERM_PAPERS` of `papers`."""
    rng, rows = np.random.default_rng(0), np.arange(len(papers))
    for row in rng.permutation(rows)[:KNOWN_ITEM_COUNT].tolist():
        yield Query("titles", papers[row].title, rows == row)
    rows_by_term: dict[str, set[int]] = {}
    for row, paper in enumerate(papers):
        for term in extract_terms(paper.summary):
            rows_by_term.setdefault(term, set()).add(row)
    words = {word for paper in papers for word in paper.summary.split() if word.isalpha() and len(word) > 3}
    rows_by_word = {word: rows_by_term[term] for word in sorted(words) for term in extract_terms(word)}
    rare_words = [word for word, matches in rows_by_word.items() if len(matches) <= MAX_RARE_TERM_PAPERS]
    for word in rng.permutation(rare_words)[:KNOWN_ITEM_COUNT].tolist():
        yield Query("rare terms", word, np.isin(rows, list(rows_by_word[word])))
