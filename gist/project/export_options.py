"""The options of a taxonomy export. `gist --help` imports this module, so it loads no writer."""

from gist.interchange.formats import FORMATS, Format


def list_export_formats() -> dict[str, Format]:
    """Return the formats of `Exports.render`, by name, in display order."""
    return dict(FORMATS)


def resolve_base_uri(topic_name: str, text: str = "") -> str:
    """Return the validated base URI in `text`, or the default for `topic_name` if `text` is blank."""
    from gist.interchange.export_data import build_default_base_uri, validate_base_uri

    return validate_base_uri(text.strip()) if text.strip() else build_default_base_uri(topic_name)
