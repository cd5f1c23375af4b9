"""SKOS, with each edge's provenance as an rdf:Statement."""

import hashlib
from urllib.parse import quote

from rdflib import DCTERMS, OWL, RDF, SKOS, BNode, Graph, Literal, Namespace, URIRef

from gist.errors import GistError
from gist.interchange.export_data import ExportData, build_default_base_uri, round_score, validate_base_uri
from gist.interchange.vocabulary import GIST_NAMESPACE, URI_KIND, escape_uri
from gist.taxonomy.model import Concept, Edge, Taxonomy, has_synthetic_root
from gist.text.cleaning import to_single_line

GIST = Namespace(GIST_NAMESPACE)
_LABELS = (SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel)


def write_turtle(export_data: ExportData) -> bytes:
    return _SkosGraph(export_data).graph.serialize(format="turtle", encoding="utf-8")


def write_xml(export_data: ExportData) -> bytes:
    try:
        return _SkosGraph(export_data).graph.serialize(format="xml", encoding="utf-8")
    except ValueError as error:
        raise GistError(
            f"RDF/XML cannot serialize an imported property ({error}). Export Turtle instead."
        ) from None


class _SkosGraph:
    def __init__(self, export_data: ExportData) -> None:
        self.export_data = export_data
        self.taxonomy = taxonomy = export_data.taxonomy
        self.base = validate_base_uri(export_data.base_uri or build_default_base_uri(export_data.title))
        self.scheme = URIRef(self.base + "scheme")
        # This store preserves insertion order, so the output is deterministic.
        self.graph = Graph(store="SimpleMemory")
        self.graph.bind("gist", GIST)
        self.nodes = {key: self._get_node(concept) for key, concept in taxonomy.concepts.items()}
        if has_synthetic_root(taxonomy):
            del self.nodes[taxonomy.root]
        self.keys = {node: key for key, node in self.nodes.items()}

        self._add_scheme()
        for concept in export_data.list_concepts():
            if concept.id in self.nodes:
                self._add_concept(concept)
        for edge in export_data.list_edges():
            self._add_edge(edge)
        self._add_retired()

    def _get_node(self, concept: Concept) -> URIRef:
        return URIRef(concept.uri or self.base + quote(concept.id))

    def _add_scheme(self) -> None:
        add, export_data = self.graph.add, self.export_data
        add((self.scheme, RDF.type, SKOS.ConceptScheme))
        add((self.scheme, DCTERMS.title, _to_english_literal(export_data.title)))
        add((self.scheme, SKOS.prefLabel, _to_english_literal(export_data.title)))
        if export_data.date:
            add((self.scheme, DCTERMS.date, Literal(export_data.date)))
        if export_data.step is not None:
            add((self.scheme, GIST.step, Literal(export_data.step)))
        if self.taxonomy.root in self.nodes:
            self._add_top_concept(self.nodes[self.taxonomy.root])

    def _add_top_concept(self, node: URIRef) -> None:
        self.graph.add((self.scheme, SKOS.hasTopConcept, node))
        self.graph.add((node, SKOS.topConceptOf, self.scheme))

    def _add_concept(self, concept: Concept) -> URIRef:
        add, node = self.graph.add, self._get_node(concept)
        add((node, RDF.type, SKOS.Concept))
        add((node, SKOS.inScheme, self.scheme))
        annotations = [(URIRef(name), _to_rdf_term(value, kind)) for name, value, kind in concept.annotations]
        for name, label in _build_labels(concept, annotations):
            add((node, name, label))
        imported_definitions = {str(value) for name, value in annotations if name == SKOS.definition}
        if concept.definition and concept.definition not in imported_definitions:
            add((node, SKOS.definition, _to_english_literal(concept.definition)))
        for field in concept.generated_fields:
            add((node, GIST.generatedField, Literal(field)))
        for name, value in annotations:
            if name not in _LABELS and (name != SKOS.related or self._can_add_related(concept.id, value)):
                add((node, name, value))
        return node

    def _can_add_related(self, concept: str, node: URIRef | Literal) -> bool:
        """Return False for an ancestor or a descendant of `concept`, which SKOS S27 forbids as `related`."""
        other = self.keys.get(URIRef(node))
        if other is None or concept not in self.nodes:
            return True
        get_ancestors = self.taxonomy.get_ancestors
        return other not in get_ancestors(concept) and concept not in get_ancestors(other)

    def _add_edge(self, edge: Edge) -> None:
        add, child = self.graph.add, self.nodes[edge.child]
        if edge.parent not in self.nodes:
            if len(self.taxonomy.parents[edge.child]) > 1:
                return
            self._add_top_concept(child)
            relation, parent = SKOS.topConceptOf, self.scheme
        elif _is_implied(self.taxonomy, edge):
            relation, parent = SKOS.broaderTransitive, self.nodes[edge.parent]
        else:
            relation, parent = SKOS.broader, self.nodes[edge.parent]
            add((parent, SKOS.narrower, child))
        add((child, relation, parent))
        self._add_provenance(edge, (child, relation, parent))

    def _add_provenance(self, edge: Edge, triple: tuple[URIRef, URIRef, URIRef]) -> None:
        add, statement = self.graph.add, URIRef(self.base + quote(f"edge-{edge.parent}-{edge.child}"))
        add((statement, RDF.type, RDF.Statement))
        for part, term in zip((RDF.subject, RDF.predicate, RDF.object), triple, strict=True):
            add((statement, part, term))
        add((statement, GIST.origin, Literal(edge.origin)))
        add((statement, GIST.status, Literal(edge.status)))
        if edge.score is not None:
            add((statement, GIST.score, Literal(round_score(edge))))
        for number, evidence in enumerate(edge.evidence):
            node = BNode("e" + hashlib.sha256(f"{statement} {number}".encode()).hexdigest()[:16])
            add((statement, GIST.evidence, node))
            title = self.export_data.get_paper_title(evidence.paper)
            add((node, GIST.paper, Literal(to_single_line(evidence.paper))))
            add((node, DCTERMS.title, Literal(to_single_line(title))))
            add((node, GIST.quote, Literal(to_single_line(evidence.quote))))
            if url := self.export_data.get_paper_url(evidence.paper):
                add((node, DCTERMS.source, URIRef(escape_uri(url))))

    def _add_retired(self) -> None:
        for retirement in self.export_data.retired:
            node = self._add_concept(retirement.concept)
            self.graph.add((node, OWL.deprecated, Literal(True)))
            if retirement.merge_target in self.nodes:
                self.graph.add((node, DCTERMS.isReplacedBy, self.nodes[retirement.merge_target]))


def _build_labels(
    concept: Concept, annotations: list[tuple[URIRef, URIRef | Literal]]
) -> list[tuple[URIRef, Literal]]:
    """Return each name once (S13), with its imported role and language; one prefLabel per language (S14)."""
    imported = [(name, text) for name, text in annotations if name in _LABELS and isinstance(text, Literal)]
    imported.sort(key=lambda entry: _LABELS.index(entry[0]))
    labels = []
    for position, name in enumerate(dict.fromkeys(map(to_single_line, concept.names))):
        forms = [entry for entry in imported if str(entry[1]) == name]
        if position == 0 and not any(role == SKOS.prefLabel for role, _ in forms):
            forms.insert(0, (SKOS.prefLabel, _to_english_literal(name)))
        labels += forms or [(SKOS.altLabel, _to_english_literal(name))]
    roles: dict[Literal, URIRef] = {}
    languages = set()
    for role, text in labels:
        is_duplicate_language = role == SKOS.prefLabel and text.language in languages
        roles.setdefault(text, SKOS.altLabel if is_duplicate_language else role)
        if role == SKOS.prefLabel:
            languages.add(text.language)
    return [(role, text) for text, role in roles.items()]


def _is_implied(taxonomy: Taxonomy, edge: Edge) -> bool:
    others = (parent for parent in taxonomy.parents[edge.child] if parent != edge.parent)
    return any(edge.parent in taxonomy.get_ancestors(other) for other in others)


def _to_english_literal(text: str) -> Literal:
    return Literal(to_single_line(text), lang="en")


def _to_rdf_term(value: str, kind: str) -> URIRef | Literal:
    if kind == URI_KIND:
        return URIRef(value)
    if kind.startswith("^^"):
        return Literal(value, datatype=URIRef(kind[2:]), normalize=False)
    return Literal(value, lang=kind[1:] or None)
