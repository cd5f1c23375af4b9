"""Load the taxonomy expansion data sets, each a directory of train.tsv, test.tsv and definitions.tsv."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gist.interchange.reading import read_taxonomy
from gist.placement.values import Term
from gist.taxonomy.model import Edge, Taxonomy
from gist.text.keys import make_name_key

DATA_SETS = ("environment", "science", "wordnet")


def load_seed_taxonomy(data_directory: Path, name: str) -> Taxonomy:
    """Return the training split of `name`, without the test edges that WordNet's split repeats."""
    taxonomy = read_taxonomy(data_directory / "expansion" / name / "train.tsv")
    definitions = dict(_read_pairs(data_directory / "expansion" / name / "definitions.tsv"))
    concepts = (replace(c, definition=definitions.get(c.label, "")) for c in taxonomy.concepts.values())
    test_labels = {child for _, child in _read_pairs(data_directory / "expansion" / name / "test.tsv")}
    return _remove_concepts(
        Taxonomy.from_concepts(concepts, taxonomy.edges),
        (concept.id for concept in taxonomy.concepts.values() if concept.label in test_labels),
    )


def remove_test_terms(taxonomy: Taxonomy, data_directory: Path) -> Taxonomy:
    """Remove all test terms: WordNet's training split and ACM CCS contain edges of Science's test split."""
    test_keys = {
        make_name_key(term.label) for name in DATA_SETS for term, _ in load_test_terms(data_directory, name)
    }
    return _remove_concepts(
        taxonomy, (c.id for c in taxonomy.concepts.values() if make_name_key(c.label) in test_keys)
    )


def load_test_terms(data_directory: Path, name: str) -> list[tuple[Term, str]]:
    """Return the test split of `name` as (term, parent label) pairs."""
    definitions = dict(_read_pairs(data_directory / "expansion" / name / "definitions.tsv"))
    pairs = _read_pairs(data_directory / "expansion" / name / "test.tsv")
    return [(Term(child, definitions.get(child, "")), parent) for parent, child in pairs]


def _remove_concepts(taxonomy: Taxonomy, concepts: Iterable[str]) -> Taxonomy:
    """Remove `concepts`, and attach their children to their parents."""
    removed, links = set(concepts) - {taxonomy.root}, list(taxonomy.links)
    for concept in sorted(removed):
        parents = [parent for parent, child in links if child == concept]
        reattached = [(parent, child) for source, child in links if source == concept for parent in parents]
        links = [link for link in dict.fromkeys(links + reattached) if concept not in link]
    retained = (concept for concept in taxonomy.concepts.values() if concept.id not in removed)
    return Taxonomy.from_concepts(
        retained, (Edge(*link, "imported", "accepted") for link in links), taxonomy.root
    )


def _read_pairs(path: Path) -> list[tuple[str, str]]:
    lines = (line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [(first, rest) for first, _, rest in lines]
