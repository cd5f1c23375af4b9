"""Untrusted text: escaping it for prompts, and sanitizing it in responses."""

import unicodedata


def is_format_character(character: str) -> bool:
    """Return whether `character` is invisible formatting, such as U+200B or a bidirectional control."""
    return unicodedata.category(character) == "Cf"


def remove_format_characters(text: str) -> str:
    return "".join(character for character in text if not is_format_character(character))


def escape_prompt_text(text: str) -> str:
    """Return `text` with no format character and no "<", so that it forms no tag and no control token."""
    return remove_format_characters(text).translate(str.maketrans("<﹤＜", "‹‹‹"))


def sanitize_response_text(value: object, max_length: int) -> str:
    """Return `value` as one printable line, or "" if it is not text with a word within `max_length`."""
    if not isinstance(value, str) or len(value) > max_length or not any(map(str.isalnum, value)):
        return ""
    return " ".join("".join(character if character.isprintable() else " " for character in value).split())
