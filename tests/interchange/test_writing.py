import csv
import datetime
import io
import json
import logging
from dataclasses import replace

import networkx as nx
import pytest
from lxml import html
from markdown_it import MarkdownIt
from rdflib import DCTERMS, OWL, RDF, SKOS, Graph, Literal, URIRef
from skosify import check

from gist.corpus.paper import Paper
from gist.errors import GistError
from gist.interchange import change_report
from gist.interchange.export_data import ExportData, Retirement, extract_accepted_taxonomy
from gist.interchange.formats import FORMATS
from gist.interchange.reading import read_taxonomy
from gist.taxonomy.model import Concept, Edge, Evidence, Taxonomy
from gist.taxonomy.names import ROOT, derive_concept_id

INJECTION_TEXT = '=1+1 <script>alert("x")</script> ![a](https://example.org/a.png) *&amp;* `|` \\'
OWLS, WADERS, BARN, INJECTED, HOMONYM = map(derive_concept_id, ("Owls", "Waders", "Barn owls", "Odd", "Twin"))
TAXONOMY = Taxonomy.from_concepts(
    [
        Concept(ROOT, "Birds"),
        Concept(OWLS, "Owls", synonyms=("Owls", "Strigiformes"), definition="They hunt\x0b by night."),
        Concept(WADERS, "Waders"),
        Concept(BARN, "Barn owls"),
        Concept(INJECTED, INJECTION_TEXT),
        Concept(HOMONYM, "Barn owls"),
    ],
    [
        Edge(
            ROOT,
            OWLS,
            "attested",
            "accepted",
            (Evidence("p1", f"Owls are birds.\x00 {INJECTION_TEXT}"),),
            0.9,
        ),
        Edge(ROOT, WADERS, "inferred"),
        Edge(OWLS, BARN, "attested", "accepted"),
        Edge(ROOT, BARN, "curated", "accepted"),  # implied by the path through Owls
        Edge(OWLS, INJECTED, "inferred"),
        Edge(WADERS, INJECTED, "inferred"),
        Edge(WADERS, HOMONYM, "curated", "accepted"),
    ],
)
DATE = datetime.date(2024, 5, 1)
EXPORT_DATA = ExportData(
    TAXONOMY,
    step=2,
    date=DATE,
    assigned_papers={OWLS: ["p1", "p2"]},
    papers={
        "p1": Paper("p1", "Counting owls", DATE, url="https://example.org/a (1)"),
        "p2": Paper("p2", INJECTION_TEXT, DATE, url="javascript:alert(1)"),
    },
    retired=[Retirement(Concept("gone", "Night birds"), OWLS)],
)


def export_bytes(format, export_data=EXPORT_DATA):
    return FORMATS[format].write_export(export_data)


def export_and_import(format, export_data, directory):
    path = directory / f"export{FORMATS[format].suffix}"
    path.write_bytes(export_bytes(format, export_data))
    return read_taxonomy(path)


def run_skosify_checks(graph, caplog):
    caplog.clear()
    with caplog.at_level(logging.WARNING):
        check.hierarchy_cycles(graph)
        check.disjoint_relations(graph)
        check.hierarchical_redundancy(graph)
        check.preflabel_uniqueness(graph, policy="shortest")
        check.label_overlap(graph)
    return caplog.messages


@pytest.mark.parametrize("format", ["skos", "skos-xml", "csv", "json", "markdown"])
def test_export_round_trips(format, tmp_path):
    imported = export_and_import(format, EXPORT_DATA, tmp_path)
    assert sorted(map(imported.label, imported.concepts)) == sorted(map(TAXONOMY.label, TAXONOMY.concepts))
    assert sorted(tuple(map(imported.label, link)) for link in imported.links) == sorted(
        tuple(map(TAXONOMY.label, link)) for link in TAXONOMY.links
    )
    assert imported.concepts[OWLS].definition == "They hunt by night."
    assert imported.links.keys() == TAXONOMY.links.keys()
    assert imported.concepts[OWLS].synonyms == ("Strigiformes",)


def test_markdown_keeps_renamed_ids_and_escapes_synonyms(tmp_path):
    synonyms = ("a, b", "--><script>x</script>", "50%2C", "x--!>", "naïve-")
    concepts = [Concept(ROOT, "Birds", ("Aves",)), Concept(OWLS, "Hunters", synonyms), Concept(BARN, "Pale")]
    taxonomy = Taxonomy.from_concepts(concepts, [Edge(ROOT, OWLS, "curated"), Edge(OWLS, BARN, "curated")])
    assert export_and_import("markdown", ExportData(taxonomy), tmp_path).concepts == taxonomy.concepts
    assert "<script" not in export_bytes("markdown", ExportData(taxonomy)).decode()


def test_copied_markdown_line_with_new_label_is_new_concept(tmp_path):
    comment = f"<!-- id: {OWLS}; synonyms: Strigiformes -->"
    (path := tmp_path / "birds.md").write_text(f"# Birds\n- Owls {comment}\n- Gulls {comment}\n")
    names = {concept.names for concept in read_taxonomy(path).concepts.values()}
    assert names == {("Birds",), ("Owls", "Strigiformes"), ("Gulls",)}


@pytest.mark.parametrize("format", FORMATS)
def test_empty_taxonomy_exports_and_output_is_deterministic(format):
    assert export_bytes(format, ExportData(Taxonomy.create_empty("Birds")))
    assert export_bytes(format) == export_bytes(format)


def test_json_matches_documented_schema():
    document = json.loads(export_bytes("json"))
    assert document["root"] == document["concepts"][0]["id"] == ROOT
    edge = next(edge for edge in document["edges"] if edge["child"] == OWLS)
    assert (edge["parent"], edge["origin"], edge["status"]) == (ROOT, "attested", "accepted")
    assert edge["evidence"] == [{"paper": "p1", "quote": TAXONOMY.edges[0].evidence[0].quote}]


def test_skos_passes_skosify_and_includes_provenance_and_retired_concepts(caplog):
    graph = Graph().parse(data=export_bytes("skos", replace(EXPORT_DATA, base_uri="https://example.org/t")))
    owls, retired = URIRef(f"https://example.org/t/{OWLS}"), URIRef("https://example.org/t/gone")
    assert run_skosify_checks(graph, caplog) == []
    assert (retired, OWL.deprecated, Literal(True)) in graph
    assert graph.value(retired, DCTERMS.isReplacedBy) == owls
    evidence = graph.value(graph.value(None, RDF.subject, owls), URIRef("urn:gist:vocabulary:evidence"))
    assert str(graph.value(evidence, DCTERMS.title)) == "Counting owls"
    graph.add((owls, SKOS.altLabel, Literal("Owls", lang="en")))
    assert run_skosify_checks(graph, caplog)


def test_invalid_base_uri_is_rejected():
    with pytest.raises(GistError, match="not a base URI"):
        export_bytes("skos", replace(EXPORT_DATA, base_uri="my taxonomy"))


def test_skos_round_trip_preserves_languages_hidden_labels_and_related_links(tmp_path, caplog):
    source = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <https://example.org/> .
    :a a s:Concept; s:prefLabel "Radio"@en, "Radio"@de, "Radiophonie"@fr;
      s:narrower :b, :c; s:notation "1"^^:code .
    :b a s:Concept; s:prefLabel "Sender"@de; s:hiddenLabel "Sendr"@de; s:broader :a; s:related :c .
    :c a s:Concept; s:prefLabel "Aerial"; s:broader :a; s:definition "A wire."@en, "Ein Draht."@de ."""
    (tmp_path / "in.ttl").write_text(source)
    taxonomy = read_taxonomy(tmp_path / "in.ttl")
    before, after = (
        Graph().parse(data=source),
        Graph().parse(data=export_bytes("skos", ExportData(taxonomy))),
    )
    assert set(before) <= set(after)
    assert len(set(after.objects(None, SKOS.prefLabel))) == 5  # the scheme's title is one of them

    sender, aerial = map(derive_concept_id, ("Sender", "Aerial"))
    concepts = {**taxonomy.concepts, ROOT: replace(taxonomy.concepts[ROOT], label="Wireless")}
    moved = Taxonomy(ROOT, concepts, (Edge(ROOT, aerial, "curated"), Edge(aerial, sender, "curated")))
    assert run_skosify_checks(Graph().parse(data=export_bytes("skos", ExportData(moved))), caplog) == []


def test_acm_ccs_round_trips_through_skos(shared_data, caplog):
    path = shared_data / "taxonomies" / "acm-ccs-2012.skos.xml"
    after = Graph().parse(data=export_bytes("skos", ExportData(read_taxonomy(path))))
    assert run_skosify_checks(after, caplog) == []

    def get_statements(graph, name):
        concepts = set(graph.subjects(RDF.type, SKOS.Concept))
        pairs = (pair for pair in graph.subject_objects(name) if pair[0] in concepts)
        return {
            tuple(" ".join(node.split()).rpartition("#")[2].casefold() for node in pair) for pair in pairs
        }

    before = Graph().parse(path, format="xml")
    for name in (RDF.type, SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel, SKOS.broader, SKOS.related):
        assert get_statements(before, name) == get_statements(after, name) != set()


def test_obo_ontology_round_trips_through_skos(shared_data, tmp_path, caplog):
    path = shared_data / "taxonomies" / "aio.obo"
    before, text = read_taxonomy(path), path.read_text(encoding="utf-8")
    assert len(before.concepts) - 1 == text.count("[Term]")
    assert sum(parent != ROOT for parent, _ in before.links) == text.count("\nis_a:")
    after = export_and_import("skos", ExportData(before), tmp_path)
    assert after.links.keys() == before.links.keys()
    for key, concept in before.concepts.items():
        assert replace(after.concepts[key], synonyms=concept.synonyms) == concept
        assert set(after.concepts[key].synonyms) == set(concept.synonyms)
    assert run_skosify_checks(Graph().parse(tmp_path / "export.ttl"), caplog) == []


def test_csv_export_escapes_formulas():
    cells = [cell for row in csv.reader(io.StringIO(export_bytes("csv").decode("utf-8-sig"))) for cell in row]
    assert f"'{INJECTION_TEXT}" in cells
    assert not any(cell.startswith(("=", "+", "@")) for cell in cells)


def test_graphml_opens_in_networkx():
    graph = nx.read_graphml(io.BytesIO(export_bytes("graphml")))
    assert set(graph.edges) == set(TAXONOMY.links)
    assert (graph.nodes[INJECTED]["label"], graph.edges[ROOT, OWLS]["support"]) == (INJECTION_TEXT, 1)


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_labels_and_titles_are_escaped(format):
    text = export_bytes(format).decode()
    page = html.fromstring(text if format == "html" else MarkdownIt().render(text))
    assert page.text_content().count(INJECTION_TEXT) >= 3
    assert len(page.xpath("//script")) == (format == "html")
    assert not page.xpath("//*[@src] | //link")
    assert {link[:21] for link in page.xpath("//@href")} == {"https://example.org/a"}


def test_accepted_taxonomy_is_rooted_and_contains_every_accepted_concept():
    part = extract_accepted_taxonomy(TAXONOMY)
    assert part.links.keys() == {(ROOT, OWLS), (OWLS, BARN), (ROOT, BARN), (ROOT, HOMONYM)}
    assert part.concepts.keys() == part.depths.keys()
    assert part.links[ROOT, HOMONYM].origin == "inferred"


def test_change_report_quotes_evidence():
    report = change_report.write_change_report(
        ExportData(Taxonomy.create_empty("Birds"), step=0), EXPORT_DATA, {}
    ).decode()
    assert "from step 0 to step 2" in report
    assert "- “Owls” is new under “Birds” (attested, accepted).\n  > - “Owls are birds." in report
    assert "<script>" not in MarkdownIt().render(report)
