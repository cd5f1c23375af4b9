"""SKOS in Turtle or RDF/XML."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from lxml import etree
from rdflib import DC, DCTERMS, OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from gist.errors import GistError
from gist.files.decoding import DecodingError, decode_text
from gist.interchange.taxonomy_builder import TaxonomyBuilder
from gist.interchange.vocabulary import GIST_NAMESPACE, URI_KIND, Annotation, escape_uri
from gist.taxonomy.model import Concept, parse_generated_fields
from gist.text.cleaning import to_single_line

GIST = Namespace(GIST_NAMESPACE)
SKOSXL = Namespace("http://www.w3.org/2008/05/skos-xl#")
# Without a base, rdflib would resolve "#12" against the local path of the file.
_PLACEHOLDER_BASE = "http://relative.invalid/"
_STRUCTURAL_PREDICATES = {
    *(RDF.type, SKOS.inScheme, SKOS.topConceptOf, SKOSXL.prefLabel, SKOSXL.altLabel, SKOSXL.hiddenLabel),
    *(SKOS.broader, SKOS.narrower, SKOS.broaderTransitive, SKOS.narrowerTransitive),
}

# rdflib warns for each use of a URI with a space; `escape_uri` encodes those.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


def read_file(path: Path) -> TaxonomyBuilder:
    graph = _parse_graph(path)
    scheme = min(graph.subjects(RDF.type, SKOS.ConceptScheme), key=str, default=None)
    title_predicates = (DCTERMS.title, DC.title, SKOS.prefLabel, RDFS.label)
    titles = [text for name in title_predicates if scheme for text in _get_literals(graph, scheme, name)]
    builder = TaxonomyBuilder(str(titles[0]) if titles else path.stem)
    has_base = isinstance(scheme, URIRef) and not str(scheme).startswith(_PLACEHOLDER_BASE)

    def resolve_uri(node: Node) -> str | None:
        uri = str(node)
        if has_base and uri.startswith(_PLACEHOLDER_BASE):
            uri = str(scheme).partition("#")[0] + uri.removeprefix(_PLACEHOLDER_BASE)
        return escape_uri(uri) if isinstance(node, URIRef) and not uri.startswith(_PLACEHOLDER_BASE) else None

    links = sorted(set(_iter_links(graph)), key=str)
    nodes = {*graph.subjects(RDF.type, SKOS.Concept), *(node for link in links for node in link)}
    retired = {node for node, value in graph.subject_objects(OWL.deprecated) if str(value) in ("true", "1")}
    nodes -= retired - {node for link in links for node in link}
    for node in sorted(nodes, key=str):
        builder.add_concept(_parse_concept(graph, node, resolve_uri))
    for parent, child in links:
        builder.add_edge(str(parent), str(child))
    return builder


def _parse_graph(path: Path) -> Graph:
    data = path.read_bytes()
    is_xml = path.suffix.lower() not in (".ttl", ".nt") and b"xmlns" in data[:20_000].replace(b"\0", b"")
    try:
        if is_xml:
            # libxml2 bounds nesting and entity expansion, and loads nothing from outside the file.
            parser = etree.XMLParser(resolve_entities="internal", no_network=True)
            xml = etree.tostring(etree.fromstring(data, parser))
            return Graph().parse(data=xml, format="xml", publicID=_PLACEHOLDER_BASE)
        return Graph().parse(data=decode_text(data), format="turtle", publicID=_PLACEHOLDER_BASE)
    except DecodingError, UnicodeError, RecursionError:
        raise
    except Exception as error:  # rdflib's parsers raise many types, including AssertionError and IndexError
        cause = to_single_line(str(error))[:200]
        raise GistError(f"the file is not valid {'RDF/XML' if is_xml else 'Turtle'} ({cause}).") from None


def _iter_links(graph: Graph) -> Iterator[tuple[Node, Node]]:
    yield from graph.subject_objects(SKOS.narrower)
    yield from ((parent, child) for child, parent in graph.subject_objects(SKOS.broader))
    # An edge that a longer path implies is exported as broaderTransitive, with an origin.
    for statement in graph.subjects(RDF.predicate, SKOS.broaderTransitive):
        parent, child = graph.value(statement, RDF.object), graph.value(statement, RDF.subject)
        if parent and child and graph.value(statement, GIST.origin):
            yield parent, child


def _parse_concept(graph: Graph, node: Node, resolve_uri: Callable[[Node], str | None]) -> Concept:
    def get_labels(kind: str) -> list[Literal]:
        labels = _get_literals(graph, node, SKOS[kind])
        for skosxl_label in graph.objects(node, SKOSXL[kind]):
            labels += _get_literals(graph, skosxl_label, SKOSXL.literalForm)
        return sorted(labels, key=_get_sort_key)

    preferred = get_labels("prefLabel") or _get_literals(graph, node, RDFS.label)
    names = [*map(str, preferred + get_labels("altLabel") + get_labels("hiddenLabel"))]
    definitions = _get_literals(graph, node, SKOS.definition)
    return Concept(
        id=str(node),
        label=names[0] if names else str(node).replace("#", "/").rpartition("/")[2],
        synonyms=tuple(names[1:]),
        definition=str(definitions[0]) if definitions else "",
        uri=resolve_uri(node),
        annotations=tuple(sorted(_iter_annotations(graph, node, resolve_uri, definitions[:1]))),
        generated_fields=parse_generated_fields(graph.objects(node, GIST.generatedField)),
    )


def _iter_annotations(
    graph: Graph, node: Node, resolve_uri: Callable[[Node], str | None], definition: list[Literal]
) -> Iterator[Annotation]:
    """Yield the statements about `node` that an export cannot reconstruct from the Concept fields."""
    statements = list(graph.predicate_objects(node))
    value_counts = Counter(str(value) for _, value in statements)  # "Radio"@en and "Radio"@de need their tags
    for predicate, value in statements:
        if predicate in _STRUCTURAL_PREDICATES or str(predicate).startswith(GIST_NAMESPACE):
            continue
        if isinstance(value, Literal):
            is_concept_field = predicate in (SKOS.prefLabel, SKOS.altLabel) or (
                predicate == SKOS.definition and value in definition
            )
            if not (is_concept_field and value.language == "en" and value_counts[str(value)] == 1):
                datatype = f"^^{escape_uri(value.datatype)}" if value.datatype else ""
                kind = f"@{value.language}" if value.language else datatype
                yield escape_uri(str(predicate)), to_single_line(value), kind
        elif uri := resolve_uri(value):
            yield escape_uri(str(predicate)), uri, URI_KIND


def _get_literals(graph: Graph, node: Node, predicate: URIRef) -> list[Literal]:
    literals = (value for value in graph.objects(node, predicate) if isinstance(value, Literal))
    return sorted(filter(to_single_line, literals), key=_get_sort_key)


def _get_sort_key(text: Literal) -> tuple[bool, str, str]:
    """Sort English and untagged literals first."""
    language = text.language or "en"
    return language.partition("-")[0].lower() != "en", language, str(text)
