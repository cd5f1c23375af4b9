import networkx as nx


def assert_invariants(taxonomy, active_overrides):
    """Assert that `taxonomy` is a rooted DAG that satisfies every persistent override."""
    graph = nx.DiGraph(list(taxonomy.links))
    graph.add_nodes_from(taxonomy.concepts)
    assert nx.is_directed_acyclic_graph(graph)
    assert nx.descendants(graph, "root") | {"root"} == set(taxonomy.concepts)
    for id, override in active_overrides.concepts.items():
        if override.status == "kept":
            assert taxonomy.label(id) == override.concept.label
        elif override.status in ("rejected", "retired", "merged"):
            assert id not in taxonomy.concepts
    for link, override in active_overrides.edges.items():
        if override.status == "kept":
            assert link in taxonomy.links
            assert (taxonomy.links[link].status == "accepted") == (override.edge.status == "accepted")
        elif override.status == "rejected":
            assert link not in taxonomy.links
