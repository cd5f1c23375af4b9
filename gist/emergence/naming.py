"""The pending candidates that may name a void."""

from collections.abc import Collection, Sequence

import numpy as np

from gist.integration.values import Integration
from gist.numerics.arrays import Flags
from gist.taxonomy.model import Concept
from gist.taxonomy.partial import Candidate
from gist.text.keys import make_name_key
from gist.text.stems import stem_content_words
from gist.text.stop_words import FILLER_NOUNS, TRAILING_FILLER_NOUNS

_MAX_CANDIDATES = 200
_MAX_WORDS = 5  # a longer name is usually a wrongly extracted clause
_FILLER_STEMS = frozenset(stem_content_words(" ".join(FILLER_NOUNS | TRAILING_FILLER_NOUNS)))


def select_candidates(integration: Integration, banned: Collection[Concept]) -> list[Candidate]:
    """Return the best candidates that would add a new leaf, best first.

    A name that is part of a concept's name, as "Network" is of "Graph network", would group concepts.
    A single word that no section proposes, such as "Pictures", is too broad.
    """
    concepts = integration.taxonomy.concepts.values()
    used_keys = {make_name_key(name) for concept in (*concepts, *banned) for name in concept.names}
    concept_stems = [set(extract_name_stems(concept.label)) for concept in concepts]
    return [
        candidate
        for candidate in integration.pending_candidates[:_MAX_CANDIDATES]
        if candidate.is_addition
        and len((label := candidate.concept.label).split()) <= _MAX_WORDS
        and (candidate.evidence or len(label.split()) > 1)
        and make_name_key(label) not in used_keys
        and not any(map(set(extract_name_stems(label)).issubset, concept_stems))
    ]


def extract_name_stems(label: str) -> list[str]:
    """Return the stems of `label` without a final generic noun: "Diffusion methods" gives "diffus"."""
    stems = list(stem_content_words(label))
    return stems[:-1] if len(stems) > 1 and stems[-1] in _FILLER_STEMS else stems


def find_modified_labels(names: Sequence[str], labels: Sequence[str], topic: str) -> Flags:
    """Return (names, labels): whether the name adds words to the label, as "Rye bread" does to "Bread"."""
    topic_stems = set(stem_content_words(topic))
    name_stems, label_stems = (
        [set(extract_name_stems(text)) - topic_stems for text in texts] for texts in (names, labels)
    )
    return np.array([[bool(label) and label < name for label in label_stems] for name in name_stems])
