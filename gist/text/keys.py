"""Comparison keys and hashes of text.

Concept ids, title hashes, search indexes and shipped weights derive from these outputs: do not change them.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from gist.text.inflection import singularize
from gist.text.tokens import fold_case_and_accents

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NAME_WORD = re.compile(r"\w+[+#]*")
_NORMALIZED_WORD = re.compile(r"[^\W_]+[+#]*")


@lru_cache(maxsize=200_000)
def make_name_key(label: str) -> str:
    """Return a key that ignores case, punctuation and English plurals. It is not display text."""
    words = _NAME_WORD.findall(unicodedata.normalize("NFKC", label).casefold())
    return " ".join(map(singularize, words)) or label.strip()


def split_normalized_words(text: str) -> list[str]:
    """Return the words of `text` without case, accents or punctuation."""
    return _NORMALIZED_WORD.findall(fold_case_and_accents(text))


def hash_texts(texts: Iterable[str]) -> NDArray[np.int64]:
    """Return a 64-bit digest of each of `texts`, equal in every process."""
    import numpy as np

    digests = (hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")
