"""The protocol of text encoders."""

from collections.abc import Sequence
from typing import Protocol

from gist.numerics.arrays import Vectors


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """The key under which vectors are stored. Encoders with different weights have different names."""

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return (len(texts), width) unit rows. A text's vector does not depend on the other texts."""
