"""The RDF vocabulary and URI escaping that the readers and writers share."""

import re
from urllib.parse import quote

from gist.text.cleaning import to_single_line

# (property, value, kind), where kind is URI_KIND, "@language", "^^datatype", or "" for plain text.
Annotation = tuple[str, str, str]
URI_KIND = "uri"
GIST_NAMESPACE = "urn:gist:vocabulary:"


def escape_uri(uri: str) -> str:
    """Percent-encode the ASCII characters that Turtle forbids in `uri`, such as spaces."""
    return re.sub(r'[\x00- <>"{}|\\^`]', lambda match: quote(match[0]), to_single_line(uri))


def parse_uri(value: object) -> str | None:
    return escape_uri(value) if isinstance(value, str) and ":" in value else None
