"""Colours and change kind descriptions shared by all pages and charts."""

from collections.abc import Mapping

from gist.taxonomy.diff import ChangeKind

TEXT_COLOUR = "#1d2a2b"
ACCENT_COLOUR = "#0f6b6b"
MUTED_COLOUR = "#6b7b7c"
FAINT_COLOUR = "#dbe2e0"

KIND_COLOURS: Mapping[ChangeKind, str] = {
    "abstraction": "#8a5cc2",
    "expansion": "#2e9150",
    "specialization": "#3b73c4",
    "move": "#d9822b",
    "merge": "#8c6d46",
    "retirement": "#c4474f",
    "rename": MUTED_COLOUR,
}
KIND_DESCRIPTIONS: Mapping[ChangeKind, str] = {
    "abstraction": "a new parent that groups existing concepts",
    "expansion": "a new concept beside existing ones",
    "specialization": "a concept divided into finer ones",
    "move": "a concept under another parent",
    "merge": "two concepts found to be one",
    "retirement": "a concept that leaves the taxonomy",
    "rename": "a new name for a concept",
}
