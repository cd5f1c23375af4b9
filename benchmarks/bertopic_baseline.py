"""Baseline: BERTopic's topic hierarchy as a taxonomy. Requires the `benchmark` extra."""

from collections.abc import Sequence

from gist.numerics.arrays import Vectors
from gist.taxonomy.model import Concept, Edge, Taxonomy
from gist.taxonomy.names import ROOT

NEAREST_PAPERS = 400
LABEL_WORDS = 3


def build_bertopic_taxonomy(
    topic: str, texts: Sequence[str], vectors: Vectors, topic_vector: Vectors, seed: int
) -> Taxonomy:
    """Cluster the `NEAREST_PAPERS` texts nearest to `topic_vector`; label each cluster by its top words."""
    from bertopic import BERTopic
    from sklearn.feature_extraction.text import CountVectorizer
    from umap import UMAP

    nearest = (-vectors @ topic_vector).argsort()[:NEAREST_PAPERS]
    documents = [texts[row] for row in nearest]
    model = BERTopic(
        min_topic_size=5,
        umap_model=UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed),
        vectorizer_model=CountVectorizer(stop_words="english"),
    ).fit(documents, vectors[nearest])
    if len(set(model.topics_) - {-1}) < 2:
        return Taxonomy.create_empty(topic)
    merges = model.hierarchical_topics(documents).to_dict("records")
    root_id = merges[0]["Parent_ID"]
    concepts, edges = [Concept(ROOT, topic)], []
    for merge in merges:
        for side in ("Left", "Right"):
            child, words = merge[f"Child_{side}_ID"], merge[f"Child_{side}_Name"].split("_")
            concepts.append(Concept(child, " ".join(words[:LABEL_WORDS])))
            edges.append(
                Edge(ROOT if merge["Parent_ID"] == root_id else merge["Parent_ID"], child, "inferred")
            )
    return Taxonomy.from_concepts(concepts, edges)
