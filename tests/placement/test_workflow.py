"""Placement from term lists to the review queue, through the facade and the command line."""

import json

import pytest

from gist import GistError
from gist.files.tables import write_xlsx
from gist.placement.term_lists import parse_terms, read_definitions
from gist.placement.values import Term

TERMS = [Term("snowy owl", "A white owl, of the Arctic."), Term("zander")]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("terms.txt", b"snowy owl\tA white owl, of the Arctic.\nzander\n"),
        ("terms.txt", b"\xef\xbb\xbf snowy  owl \tA white owl, of the Arctic.\r\n\r\nzander"),
        ("terms.tsv", b"Phrase\tGloss\nsnowy owl\x00\tA white owl, of the Arctic.\nzander\t\n"),
        ("terms.csv", b'Term,Definition\nsnowy owl,"A white owl, of the Arctic."\nzander,\n'),
        (
            "terms.csv",
            b"New terms;;\n\nId;Description;Label\n1;A white owl, of the Arctic.;snowy owl\n2;;zander\n",
        ),
        (
            "terms.xlsx",
            write_xlsx({"A": [("term", "definition"), *((t.label, t.definition) for t in TERMS)]}),
        ),
    ],
    ids=["plain", "windows", "tsv", "csv", "titled", "xlsx"],
)
def test_term_list_formats_parse_to_same_terms(name, data):
    assert parse_terms(name, data) == TERMS


def test_plain_list_treats_commas_and_heading_words_as_term_text():
    assert parse_terms("terms.txt", b"label\nsearch, local\n") == [Term("label"), Term("search, local")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n \n", "no term in it"),
        (b"owl\n\tA bird with no name\n", "Row 2: The term is empty"),
        (b"owl\n" + b"x" * 201, "Row 2: .* limit is 200"),
        (b"owl\ta\tb\n", "Row 1 has more than two cells"),
        ("hibou é".encode("latin-1"), "not UTF-8"),
        (b"owl\n" * 10_001, "limit is 10,000"),
    ],
    ids=["blank", "empty term", "long term", "wide", "latin-1", "many"],
)
def test_invalid_list_error_names_row_or_cause(data, message):
    with pytest.raises(GistError, match=message):
        parse_terms("terms.txt", data)


def test_definitions_preserve_quotes_and_commas(tmp_path):
    (path := tmp_path / "definitions.txt").write_text(
        'owl\t"Wise" birds, they say\ncod\ta fish\ncod\ta joke\n'
    )
    assert read_definitions(path) == {"owl": '"Wise" birds, they say', "cod": "a fish"}


def test_place_command_ranks_term_list_against_taxonomy_file(gist, animals, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("snowy owl\nQuillback\n")
    (definitions := tmp_path / "definitions.tsv").write_text("quillback\tA fish of slow rivers.\n")
    process = gist("place", "--taxonomy", animals, "--terms", terms, "--definitions", definitions, "--json")
    placements = [
        (row["term"], row["parents"][0]["label"], len(row["parents"])) for row in json.loads(process.stdout)
    ]
    assert placements == [("snowy owl", "owl", 10), ("Quillback", "fish", 10)]
    definitions.write_text("A fish of slow rivers.\tquillback\n")
    assert "first column" in gist("place", "cod", "--taxonomy", animals, "--definitions", definitions).stderr


@pytest.mark.parametrize(
    ("edges", "arguments", "message"),
    [
        ("a\tb\nb\tc\nc\ta\n", ["owl"], "cycle"),
        ("a\tb\n", [" "], "term is empty"),
        ("a\tb\n", [], "Name the terms"),
        ("a\tb\n", ["--terms", "missing.txt"], "Cannot read missing.txt"),
        ("a\tb\n", ["owl", "--propose"], "work on a topic"),
        ("a\tb\n", ["owl", "--address", "http://127.0.0.1/v1"], "language.model"),
    ],
)
def test_place_command_reports_invalid_input(gist, tmp_path, edges, arguments, message):
    (path := tmp_path / "edges.tsv").write_text(edges)
    process = gist("place", "--taxonomy", path, *arguments)
    assert (process.returncode, process.stdout) == (1, "")
    assert message in process.stderr


@pytest.fixture
def animal_topic(fresh_project, animals):
    return fresh_project.create_topic("Wildlife Monitoring", {"steps": 1}, start_from=animals)


def test_proposed_placement_stays_in_review_queue_until_accepted(animal_topic, gist):
    with pytest.raises(GistError, match="term is empty"):
        animal_topic.placement.suggest(["fox", "?"])
    (suggestion,) = animal_topic.placement.suggest(Term("zander", "A fish of lakes."))
    animal_topic.placement.propose(suggestion)
    process = gist(
        "place",
        "zander",
        "snowy owl",
        "--topic",
        animal_topic.name,
        "--propose",
        "--db",
        animal_topic.store.database.path,
    )
    assert "Skipped “zander”" in process.stderr
    queue = {proposal.concept.label: proposal for proposal in animal_topic.review.queue()}
    assert {label: proposal.path[-1] for label, proposal in queue.items()} == {
        "zander": "fish",
        "snowy owl": "owl",
    }
    edge = queue["zander"].edge
    assert (edge.origin, edge.status, edge.score) == ("inferred", "proposed", suggestion.parents[0].score)
    animal_topic.review.accept(queue["zander"])
    assert animal_topic.snapshot().taxonomy.concepts[edge.child].definition == "A fish of lakes."


def test_other_parents_exclude_current_parents_rejected_parents_and_descendants(animal_topic, gist):
    animal_topic.review.propose("herring", "insect")
    assert animal_topic.placement.other_parents("herring")[0].label == "fish"
    animal_topic.review.move("owl", "mammal")
    process = gist(
        "place",
        "--topic",
        animal_topic.name,
        "--concept=owl",
        "--top=99",
        "--json",
        "--db",
        animal_topic.store.database.path,
    )
    suggested = {parent["label"] for parent in json.loads(process.stdout)[0]["parents"]}
    labels = {concept.label for concept in animal_topic.snapshot().taxonomy.concepts.values()}
    assert labels - suggested == {"bird", "mammal", "owl", "barn owl", "tawny owl"}
    with pytest.raises(GistError, match="is the root"):
        animal_topic.placement.other_parents(animal_topic.name)
