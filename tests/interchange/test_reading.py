import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.errors import GistError
from gist.files import tables
from gist.interchange.reading import read_taxonomy
from gist.taxonomy.model import has_synthetic_root
from gist.taxonomy.names import ROOT

EXPECTED_EDGES = {("Birds", "Owls"), ("Birds", "Waders"), ("Owls", "Barn owls")}
TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <https://example.org/> .
:b a skos:Concept; skos:prefLabel "Vögel"@de, "Birds"@en; skos:narrower :o .
:o a skos:Concept; skos:prefLabel "Owls"; skos:altLabel "Strigiformes" .
:w a skos:Concept; skos:prefLabel "Waders"@en-GB; skos:broader :b .
:t skos:prefLabel "Barn owls"@en; skos:broader :o; skos:broaderTransitive :o, :b .
"""
RDF_XML = """<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept r:about="#b"><prefLabel>Birds</prefLabel><narrower r:resource="#o"/>
 <narrower r:resource="#w"/></Concept>
<Concept r:about="#o"><prefLabel>Owls</prefLabel><narrower r:resource="#t"/></Concept>
<Concept r:about="#w"><prefLabel>Waders</prefLabel></Concept>
<Concept r:about="#t"><prefLabel>Barn owls</prefLabel></Concept></r:RDF>"""
OBO = r"""format-version: 1.2

[Term]
id: B:1
name: Birds
[Term]
id: B:2
name: Owls
def: "They say \"who\"." [X:1]
synonym: "Strigiformes" EXACT []
is_a: B:1 ! Birds

[Term]
id: B:3
name: Waders
is_a: B:1 {source="x"}
relationship: eats OTHER:9

[Term]
id: B:4
name: Barn owls
is_a: B:2

[Term]
id: B:5
name: Dodos
is_obsolete: true
"""
TREE = {"name": "Birds", "children": [{"name": "Owls", "children": [{"name": "Barn owls"}]}, "Waders"]}
FILES = {
    "a.ttl": TURTLE,
    "a.rdf": RDF_XML,
    "a.obo": OBO,
    "bare.tsv": "Birds\tOwls\nBirds\tWaders\nOwls\tBarn owls\nOwls\tBarn owls\n",
    "typed.tsv": "Birds\tOwls\nbirds.\tWaders\nＯＷＬＳ\tBarn owls\n",
    "returns.ttl": TURTLE.replace("\n", "\r"),
    "titled.csv": "\ufeffMy birds;\r\n;\r\nBirds;Owls\r\nBirds;Waders\r\n\r\nOwls;Barn owls\r\n",
    "child_first.CSV": "Child,Note,Parent\nBirds,,\nOwls,x,Birds\nWaders,,Birds\nBarn owls,,Owls\n",
    "ids.csv": "id,label,parent\n4,Barn owls,2\n1,Birds,\n2,Owls,1\n3,Waders,Birds\n",
    "parent_ids.csv": "id,name,parent_id\n1,Birds,\n2,Owls,1\n3,Waders,1\n4,Barn owls,2\n",
    "lists.md": "- Birds\n  - [Owls](https://example.org)\n    - Barn owls\n  - **Waders**: on the shore\n",
    "mixed.md": "---\ntitle: x\n---\n# Birds\nProse.\n### Owls\n1. Barn owls\n   > - A paper\n## Waders\n",
    "tree.json": json.dumps({"tree": TREE}),
    "top.json": json.dumps([TREE]),
}


@pytest.fixture(scope="module")
def read_content(tmp_path_factory):
    directory = tmp_path_factory.mktemp("taxonomies")

    def read_content(name, content):
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_taxonomy(directory / name)

    return read_content


def get_edge_labels(taxonomy):
    return {(taxonomy.label(parent), taxonomy.label(child)) for parent, child in taxonomy.links}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_taxonomy(read_content, name):
    taxonomy = read_content(name, FILES[name])
    assert get_edge_labels(taxonomy) == EXPECTED_EDGES
    assert taxonomy.concepts.keys() == read_content("bare.tsv", FILES["bare.tsv"]).concepts.keys()
    assert (taxonomy.label(ROOT), has_synthetic_root(taxonomy)) == ("Birds", False)
    assert {(edge.origin, edge.status) for edge in taxonomy.edges} == {("imported", "accepted")}


def test_xlsx_edge_table_is_read(read_content):
    assert (
        get_edge_labels(
            read_content(
                "a.xlsx", tables.write_xlsx({"Edges": [("parent", "child"), *sorted(EXPECTED_EDGES)]})
            )
        )
        == EXPECTED_EDGES
    )


def test_obo_keeps_definitions_synonyms_and_uris(read_content):
    owls = next(c for c in read_content("a.obo", OBO).concepts.values() if c.label == "Owls")
    assert (owls.definition, owls.synonyms) == ('They say "who".', ("Strigiformes",))
    assert owls.uri == "http://purl.obolibrary.org/obo/B_2"


def test_relative_uris_do_not_expose_local_path(read_content):
    assert {concept.uri for concept in read_content("a.rdf", RDF_XML).concepts.values()} == {None}


def test_forest_gets_synthetic_root(read_content):
    taxonomy = read_content("animals.csv", "Birds,Owls\nFish,Eels\n")
    assert has_synthetic_root(taxonomy)
    assert get_edge_labels(taxonomy) == {
        ("animals", "Birds"),
        ("animals", "Fish"),
        ("Birds", "Owls"),
        ("Fish", "Eels"),
    }


def test_duplicate_labels_yield_distinct_concepts(read_content):
    taxonomy = read_content("a.md", "# Life\n- Birds\n  - Other\n- Fish\n  - Other\n")
    assert [c.label for c in taxonomy.concepts.values()].count("Other") == 2


def test_edge_resembling_header_is_read_as_edge(read_content):
    assert len(read_content("a.csv", "thing,source\nsource,name\nname,alias\n").edges) == 3


ENTITY_BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "parent,child\nA,B\nB,C\nC,B\n", r"cycle: [BC] → [BC] → [BC] \(row [34], row [34]\)"),
        ("a.csv", "A,A\n", r"cycle: A → A \(row 1\)"),
        ("a.ttl", TURTLE + ":b skos:broader :t .", "cycle: .*Barn owls"),
        ("a.csv", "parent,child\nA,B\nB,\n", "row 3 has no child"),
        ("a.tsv", "1\tOwls\tBirds\n2\tEels\tFish\n", "row 1 has more than two cells"),
        ("a.csv", "id,label,parent\n1,X,\n2,X,\n3,Y,X\n", "row 4, “X” could be 2 concepts"),
        ("a.csv", "id,label,parent\n1,X,\n1,Y,\n", "row 3 gives the id 1 to “Y”"),
        ("a.csv", "id,label,parent id\n1,X,7\n", "row 2 names 7"),
        ("a.csv", "Owls\nEels\n", "no row has two cells"),
        ("a.csv", "", "empty"),
        ("a.md", b"# V\xf6gel", "not UTF-8"),
        ("a.md", "Only prose.", "no headings or list items"),
        ("a.md", "".join(f"{'  ' * n}- c{n}\n" for n in range(200)), "64 levels"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '{"concepts": [{"id": 1}]}', "concept 1 has no label"),
        ("a.json", "{", "not valid JSON"),
        ("a.obo", "[Term]\nname: x\n", "has no id"),
        ("a.ttl", "<a> <b> <c> .", "no concepts"),
        ("a.ttl", "nonsense", "not valid Turtle"),
        (
            "a.rdf",
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITY_BOMB}]><a xmlns="x:">&e9;</a>',
            "not valid RDF/XML",
        ),
        ("a.docx", "x", "must end in one of"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_invalid_file_raises_error_with_cause(read_content, name, content, message):
    with pytest.raises(GistError, match=f"{name}: .*{message}"):
        read_content(name, content)


def test_xml_external_entities_are_rejected(read_content, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    doctype = f'<!DOCTYPE r:RDF [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(GistError, match="not valid RDF/XML"):
        read_content("a.rdf", doctype + RDF_XML.replace("Waders", "&x;"))


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.obo", "ids.csv", "bare.tsv", "mixed.md", "tree.json"])
@given(
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 12), st.text('\n\t\0 ",:;<>[]{}#*-\\@1é', max_size=3)),
        max_size=4,
    )
)
def test_mutated_file_raises_gist_error_or_yields_rooted_taxonomy(read_content, name, mutations):
    text = FILES[name]
    for position, length, insertion in mutations:
        start = int(position * len(text))
        text = text[:start] + insertion + text[start + length :]
    try:
        taxonomy = read_content(name, text)
    except GistError:
        return
    assert taxonomy.depths.keys() == taxonomy.concepts.keys()
