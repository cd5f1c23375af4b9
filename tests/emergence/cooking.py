"""A small topic whose papers include groups that no concept describes."""

import datetime

import numpy as np

from gist.assignment.collection import PaperCollection
from gist.boxes.training import TrainingPapers, fit
from gist.corpus.paper import Paper
from gist.integration.values import Integration
from gist.taxonomy.model import Concept, Edge, Evidence, Taxonomy
from gist.taxonomy.partial import Candidate

TREE = {
    "Cooking": ["Baking", "Frying", "Fermentation"],
    "Baking": ["Bread", "Cakes"],
    "Fermentation": ["Yoghurt", "Beer"],
}
TITLES_BY_GROUP = {
    "Bread": ["Crumb Structure of Bread", "Kneading Bread Dough", "Bread with a Crisp Crust"],
    "Cakes": ["Why Sponge Cakes Rise", "Icing for Birthday Cakes", "Sugar in Chocolate Cakes"],
    "Frying": ["Oil Temperature for Frying", "Frying Potatoes Twice", "Frying in a Wok"],
    "Yoghurt": ["Milk Proteins in Yoghurt", "Straining Greek Yoghurt", "Yoghurt from Goat Milk"],
    "Beer": ["Hops in Pale Beer", "Malt for Dark Beer", "Brewing Beer with Lager Yeast"],
    "Sauerkraut": ["Salt in Sauerkraut", "Cabbage Varieties for Sauerkraut", "Storing Sauerkraut in Jars"],
    "Knife sharpening": [
        "Knife Sharpening with Whetstones",
        "Blade Angles in Knife Sharpening",
        "Knife Sharpening for Carbon Steel",
    ],
}
VOID_PARENTS = {"Sauerkraut": "Fermentation", "Knife sharpening": "Cooking"}
PENDING_CANDIDATES = {"Pastry": "Baking", **VOID_PARENTS}  # no paper is about pastry
TITLES = [title for titles in TITLES_BY_GROUP.values() for title in titles]
DATES = [datetime.date(2020, 1, 1)] * len(TITLES)


def make_taxonomy(tree, origin="attested"):
    labels = dict.fromkeys(label for parent, children in tree.items() for label in (parent, *children))
    edges = [Edge(parent, child, origin) for parent, children in tree.items() for child in children]
    return Taxonomy.from_concepts([Concept(label, label) for label in labels], edges, "Cooking")


def make_candidates(parents):
    """Return candidates that each have the papers of the group in its label."""
    return tuple(
        Candidate(Concept(label, label), parent, (Evidence("paper", label),), 1.0, list_group_titles(label))
        for label, parent in parents.items()
    )


def list_group_titles(label):
    return tuple(title for group, titles in TITLES_BY_GROUP.items() if group in label for title in titles)


def make_collection(encoder):
    papers = [Paper(title, title, date) for title, date in zip(TITLES, DATES, strict=True)]
    return PaperCollection(papers, encoder.encode(TITLES))


def make_integration(encoder):
    taxonomy = make_taxonomy(TREE)
    ids = list(taxonomy.depths)
    owners = [VOID_PARENTS.get(group, group) for group, titles in TITLES_BY_GROUP.items() for _ in titles]
    scores = np.array([[owner == id != taxonomy.root for id in ids] for owner in owners], np.float32)
    papers = TrainingPapers(tuple(TITLES), encoder.encode(TITLES), scores)
    fitted = fit(encoder.encode(ids), ids, dict.fromkeys(taxonomy.links, 1.0), papers=papers)
    candidates = make_candidates(PENDING_CANDIDATES)
    return Integration(taxonomy, candidates, boxes=fitted.boxes, weights=fitted.weights, points=fitted.points)
