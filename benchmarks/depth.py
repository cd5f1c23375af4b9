"""Measure the numerical stability of boxes in a deep taxonomy, with and without the volume loss (§7.5).

python -m benchmarks.depth
"""

import math
from collections.abc import Iterator
from pathlib import Path

import networkx as nx

from benchmarks.data import DATA
from gist.boxes.geometry import compute_log_volumes
from gist.boxes.settings import TrainingSettings
from gist.boxes.training import fit
from gist.embeddings.factory import get_default_encoder
from gist.integration.containment import derive_containment_edges
from gist.interchange.reading import read_taxonomy
from gist.taxonomy.model import Taxonomy

CONTAINMENT_THRESHOLD = 0.9  # τ of Alg. 1


def measure_stability(data_directory: Path, seed: int = 0) -> dict[str, dict[str, float]]:
    """Return metrics by table row. Boxes are trained on each taxonomy alone, then decoded by Alg. 1."""
    rows = {}
    for name, graph in _iter_deep_graphs(data_directory):
        embeddings = get_default_encoder().encode([label for _, label in graph.nodes(data="label")])
        expected_edges = set(nx.transitive_reduction(graph).edges)
        for row, settings in (("with", TrainingSettings()), ("without", TrainingSettings(lambda_vol=0))):
            fitted = fit(
                embeddings, list(graph), dict.fromkeys(graph.edges, 1.0), settings=settings, seed=seed
            )
            decoded_edges = set(derive_containment_edges(fitted.boxes, CONTAINMENT_THRESHOLD))
            volumes = compute_log_volumes(fitted.boxes) / math.log(10)
            rows[f"{name}, {row} the volume loss"] = {
                "levels": _count_levels(graph),
                "concepts": len(graph),
                "least side": 2 * float(fitted.boxes.offsets.min()),
                "least log10 volume": float(volumes.min()),
                "greatest log10 volume": float(volumes.max()),
                "exact edge F1 %": 200
                * len(decoded_edges & expected_edges)
                / (len(decoded_edges) + len(expected_edges)),
                "epochs": fitted.metrics["epochs"],
            }
    return rows


def _iter_deep_graphs(data_directory: Path) -> Iterator[tuple[str, nx.DiGraph]]:
    surveys = [
        _build_graph(read_taxonomy(path), "") for path in sorted((data_directory / "surveys").glob("*.json"))
    ]
    yield "deepest survey", max(surveys, key=_count_levels)

    # Science has ten levels. A common root with Environment gives eleven.
    joined = nx.DiGraph()
    joined.add_node("knowledge", label="knowledge")
    for name in ("science", "environment"):
        taxonomy = read_taxonomy(data_directory / "expansion" / name / "train.tsv")
        joined.update(_build_graph(taxonomy, name))
        joined.add_edge("knowledge", name + taxonomy.root)
    yield "Science and Environment", joined


def _build_graph(taxonomy: Taxonomy, prefix: str) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from((prefix + id, {"label": c.label}) for id, c in taxonomy.concepts.items())
    graph.add_edges_from((prefix + parent, prefix + child) for parent, child in taxonomy.links)
    return graph


def _count_levels(graph: nx.DiGraph) -> int:
    return 1 + nx.dag_longest_path_length(graph)


def main() -> None:
    for row, metrics in measure_stability(DATA).items():
        print(f"{row}:", ", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))


if __name__ == "__main__":
    main()
