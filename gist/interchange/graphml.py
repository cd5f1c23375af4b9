"""GraphML, for Gephi, Cytoscape, yEd and networkx."""

import io

import networkx as nx

from gist.interchange.export_data import ExportData, round_score
from gist.text.cleaning import to_single_line


def write_graphml(export_data: ExportData) -> bytes:
    graph = nx.DiGraph(name=to_single_line(export_data.title), root=export_data.taxonomy.root)
    for concept in export_data.list_concepts():
        graph.add_node(
            concept.id,
            label=to_single_line(concept.label),
            synonyms=to_single_line(" | ".join(concept.synonyms)),
            definition=to_single_line(concept.definition),
            generated_fields=" | ".join(concept.generated_fields),
            uri=concept.uri or "",
            depth=export_data.taxonomy.depths[concept.id],
            papers=len(export_data.assigned_papers.get(concept.id, ())),
        )
    for edge in export_data.list_edges():
        evidence = to_single_line(" | ".join(f"{item.paper}: {item.quote}" for item in edge.evidence))
        graph.add_edge(
            *edge.link, origin=edge.origin, status=edge.status, support=edge.support, evidence=evidence
        )
        if edge.score is not None:
            graph.edges[edge.link]["score"] = round_score(edge)
    buffer = io.BytesIO()
    nx.write_graphml(graph, buffer, named_key_ids=True)
    return buffer.getvalue()
