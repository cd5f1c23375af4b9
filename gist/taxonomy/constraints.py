"""The curator's decisions as constraints on integration."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gist.taxonomy.model import Concept, Link


@dataclass(frozen=True)
class Constraints:
    retained: tuple[Concept, ...] = ()  # keep their id and label; their names resolve only to them
    banned: tuple[Concept, ...] = ()  # excluded under every synonym
    pinned: frozenset[Link] = frozenset()  # join retained concepts or the root; the child gets no new parent
    forbidden: frozenset[Link] = frozenset()
    examples: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a paper's concept ids, or ()
