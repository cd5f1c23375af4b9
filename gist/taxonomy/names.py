"""The root id and the permanent ids of concepts."""

import hashlib
from collections.abc import Container

from gist.text.keys import make_name_key

ROOT = "root"


def derive_concept_id(label: str, used_ids: Container[str] = ()) -> str:
    """Derive an id outside `used_ids` from `label`, so a concept has the same id on every branch."""
    seed = make_name_key(label)
    while (candidate := "c" + hashlib.sha256(seed.encode()).hexdigest()[:10]) in used_ids:
        seed += "'"
    return candidate
