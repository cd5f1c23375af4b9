"""The inputs and results of placement."""

from dataclasses import dataclass
from typing import Literal

from gist.errors import GistError
from gist.taxonomy.model import MAX_LABEL_LENGTH
from gist.text.cleaning import to_single_line

MAX_TERM_LENGTH = MAX_LABEL_LENGTH
MAX_DEFINITION_LENGTH = 5000

# The last two name how an LLM validated its choice; "undecided" means that it chose no parent.
Method = Literal["ranker", "undecided", "log-probability", "numbered choice"]


@dataclass(frozen=True, slots=True)
class Term:
    label: str
    definition: str = ""

    @classmethod
    def from_user_input(cls, label: str, definition: str = "") -> Term:
        """Validate a user's `label` and `definition`, and normalise their whitespace."""
        label, definition = to_single_line(label), to_single_line(definition)
        if not any(character.isalnum() for character in label):
            raise GistError("The term is empty. Give a name with a letter or a digit in it.")
        if len(label) > MAX_TERM_LENGTH:
            raise GistError(
                f"The term “{label[:40]}…” has {len(label):,} characters, and the limit is "
                f"{MAX_TERM_LENGTH}. Give its name alone, and the rest as its definition."
            )
        if len(definition) > MAX_DEFINITION_LENGTH:
            raise GistError(
                f"The definition of “{label}” has {len(definition):,} characters, and the limit is "
                f"{MAX_DEFINITION_LENGTH:,}. A sentence or two is enough."
            )
        return cls(label, definition)


@dataclass(frozen=True, slots=True)
class Parent:
    id: str
    label: str
    score: float  # the ranker's probability; it sums to 1 over all concepts
    path: tuple[str, ...]  # labels, from the root to this parent
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Suggestion:
    term: Term
    parents: tuple[Parent, ...]  # best first
    method: Method = "ranker"
    existing: str | None = None  # the id of a concept that already has this name
    chosen: str | None = None  # the id of the parent that an LLM chose
    note: str = ""
