import datetime
import json

from gist.charts.programme_map import assign_track_hues, plot_treemap
from gist.corpus.paper import Paper
from gist.programme.overview import UNASSIGNED_LABEL, build_taxonomy_overview
from gist.programme.values import count_papers
from gist.taxonomy.model import Concept, Edge, Taxonomy
from tests.programme.conference import THEMES

EDGES = [("root", "Owls"), ("root", "<b>Waders"), ("root", "Dodos"), ("Owls", "Barn owls")]
PAPER_IDS_BY_CONCEPT = {"Owls": ["a", "b"], "Barn owls": ["a"], "<b>Waders": ["a"]}


def test_taxonomy_overview_groups_every_paper_into_tracks_and_sessions():
    concepts = [Concept(name, name) for name in ("root", *(child for _, child in EDGES))]
    taxonomy = Taxonomy.from_concepts(concepts, [Edge(*link, "curated") for link in EDGES])
    papers = [Paper(id, id, datetime.date(2024, 1, 1)) for id in "abc"]
    overview = build_taxonomy_overview(
        taxonomy, lambda concept: PAPER_IDS_BY_CONCEPT.get(concept, []), papers
    )
    assert [(group.track, group.name, [p.id for p in group.papers]) for group in overview.groups] == [
        ("Owls", "Barn owls", ["a"]),
        ("Owls", "Owls, general", ["b"]),
        ("<b>Waders", "<b>Waders", ["a"]),
        (UNASSIGNED_LABEL, UNASSIGNED_LABEL, ["c"]),
    ]
    assert count_papers(overview.groups) == 3
    assert "&lt;b&gt;Waders" in plot_treemap(overview, assign_track_hues(overview)).data[0].labels


def test_search_matches_word_prefixes_authors_and_session_names(saved_programme):
    def search_ids(query):
        return {
            paper.id
            for group in saved_programme.build_overview().filter_papers(query).groups
            for paper in group.papers
        }

    assert search_ids("DENDR") == search_ids("ann bénd") == {"b1"}
    assert search_ids(THEMES["m"] + " irish") == {"m2"}
    assert search_ids("endrite") == set()
    assert len(search_ids(" ")) == 24


def test_cli_browse_lists_all_papers_of_a_step(gist, topic):
    result = gist("browse", topic.name, "--step", 2, "--json", "--db", topic.store.database.path)
    paper_ids = {paper for session in json.loads(result.stdout) for paper in session["papers"]}
    assert paper_ids == {entry.paper for entry in topic.snapshot(2).papers}
