"""Normalisation of text for storage and comparison."""

import re
import unicodedata

_CONTROLS = re.compile("\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])


def to_single_line(text: str) -> str:
    """Return `text` in NFC, with whitespace collapsed and control characters removed."""
    text = unicodedata.normalize("NFC", text)
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(remove_control_characters(" ".join(text.split())).split())


def remove_control_characters(text: str) -> str:
    """Remove control characters, ANSI colour codes and lone surrogates. Tabs and line breaks stay."""
    try:
        encoded = text.encode()  # most text has none, and a scan of the bytes is faster than the regex
        if len(encoded.translate(None, _CONTROL_BYTES)) == len(encoded):
            return text
    except UnicodeEncodeError:
        pass
    return _CONTROLS.sub("", text)


def normalize_name(name: str) -> str:
    """Return a form of `name` that ignores case, spacing, character width and a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
