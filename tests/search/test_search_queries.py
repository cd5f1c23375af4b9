import datetime
import json

import pytest

from gist import Project
from gist.errors import GistError
from gist.project.search import MAX_QUERY_LENGTH

WHALE_TITLE = "Listening for Right Whales in a Shipping Lane"


def get_titles(results):
    return [hit.title for hit in results.hits]


@pytest.mark.parametrize("method", ["bm25", "dense", "hybrid"])
def test_every_method_ranks_matching_paper_first_in_library_and_topic(project, topic, method):
    for scope, routed in ((None, True), (topic, True), (topic, False)):
        results = project.search.find("right whale calls", scope, method=method, routed=routed)
        scores = [hit.score for hit in results.hits]
        assert get_titles(results)[0] == WHALE_TITLE
        assert scores == sorted(scores, reverse=True) and scores[-1] > 0


def test_hybrid_search_matches_synonym_that_bm25_misses(project, topic):
    assert not project.search.find("cetaceans", topic, method="bm25").hits
    assert WHALE_TITLE in get_titles(project.search.find("cetaceans", topic, limit=4))


def test_routed_search_downweights_generic_phrases(project, topic):
    def get_top_titles(query, routed):
        return set(get_titles(project.search.find(query, topic, method="bm25", routed=routed, limit=3)))

    question = f"Which methods of {topic.name} are reported for whales?"
    assert get_top_titles(question, routed=True) >= get_top_titles("whales", routed=False)
    assert not get_top_titles(question, routed=False) >= get_top_titles("whales", routed=False)


def test_concept_label_is_routed_to_its_concept(project, topic):
    taxonomy = topic.snapshot().taxonomy
    for concept in taxonomy.children[taxonomy.root]:
        route = project.search.find(taxonomy.label(concept), topic).routes[0]
        assert (route.concept, route.paper_count) == (
            concept,
            len(project.search.index(topic).list_papers(concept)),
        )
    assert not project.search.find("mortgage interest", topic).routes
    assert not project.search.find(taxonomy.label(concept), topic, routed=False).routes


def test_filters_preserve_order_and_date_bounds_are_inclusive(project, topic):
    index, all_hits = project.search.index(topic), project.search.find("animals", topic, limit=100).hits
    concept = index.taxonomy.children[index.taxonomy.root][0]
    filtered = project.search.find("animals", topic, concept=index.taxonomy.label(concept), limit=100)
    assert filtered.hits == tuple(hit for hit in all_hits if hit.id in index.list_papers(concept))
    assert 0 < filtered.searched_count < len(index.paper_ids)
    day = all_hits[3].date
    for scope in (topic, None):
        assert {hit.date for hit in project.search.find("animals", scope, since=day, until=day).hits} == {day}


def test_search_at_previous_step_excludes_later_papers(project, topic):
    hits = project.search.find("animals", topic, 1, limit=100).hits
    assert max(hit.date for hit in hits) <= topic.list_steps()[1].end


@pytest.mark.parametrize(
    "query", ["the", "'; DROP TABLE papers; --", "caf\udce9 owls", "a, b of " * 600, "鳥"]
)
def test_unusual_query_is_treated_as_text(project, topic, query):
    assert project.search.find(query).searched_count == project.library.count_papers()
    assert project.search.find(query, topic).searched_count == len(topic.snapshot().papers)


def test_search_does_not_modify_read_only_store(project, topic):
    original_bytes = project.database.path.read_bytes()
    read_only_project = Project(project.database.path, read_only=True)
    assert get_titles(read_only_project.search.find("right whale"))[0] == WHALE_TITLE
    assert get_titles(read_only_project.search.find("right whale", topic.name))[0] == WHALE_TITLE
    assert project.database.path.read_bytes() == original_bytes


def test_invalid_arguments_raise_specific_errors(project, topic):
    later_date, earlier_date = datetime.date(2024, 1, 1), datetime.date(2020, 1, 1)
    for query, options, message in [
        (" ?! ", {}, "no words"),
        ("x" * (MAX_QUERY_LENGTH + 1), {}, "at most 5,000"),
        ("owls", {"method": "fuzzy"}, "hybrid, bm25, dense"),
        ("owls", {"since": later_date, "until": earlier_date}, "Swap them"),
        ("owls", {"limit": 0}, "`limit` must be at least 1"),
        ("owls", {"concept": "Drones"}, "Name the topic"),
        ("owls", {"topic": "Astrology"}, "no topic “Astrology”"),
        ("owls", {"topic": topic, "concept": "Astrology"}, "no concept “Astrology”"),
        ("owls", {"topic": topic, "step": 0}, "no papers at this step"),
    ]:
        with pytest.raises(GistError, match=message):
            project.search.find(query, **options)


def test_search_command_prints_only_results_to_stdout(gist, project, topic):
    db, taxonomy = ("--db", project.database.path), topic.snapshot().taxonomy
    hits = json.loads(gist("search", "right whale", "--json", "--limit", 2, *db).stdout)
    assert len(hits) == 2 and hits[0]["title"] == WHALE_TITLE and hits[0]["score"] > hits[1]["score"]

    label = taxonomy.label(taxonomy.children[taxonomy.root][0])
    routed = gist("search", label, "--topic", topic.name, "--limit", 3, *db)
    assert routed.stderr.startswith(f"Routed to: {label}") and len(routed.stdout.splitlines()) == 3
    best_hit = project.search.find(label, topic).hits[0]
    assert f"{best_hit.title}  [{taxonomy.label(best_hit.concepts[0])}]" in routed.stdout.splitlines()[0]

    empty_result = gist("search", "owls", "--until", 1990, "--json", *db)
    assert (empty_result.returncode, json.loads(empty_result.stdout)) == (0, [])
    assert gist("encode", *db).stdout.startswith("Encoded 0 papers")
