"""Settings as rows of a documented dotted name and a text value."""

import json
from collections.abc import Iterable
from typing import Any

from gist.settings import PAPER_LIST_SETTINGS, Settings
from storage.rows import Row


def serialize_settings(settings: Settings) -> list[Row]:
    values: dict[str, Any] = {}
    for name, value in settings.model_dump(mode="json").items():
        values |= (
            {f"{name}.{key}": item for key, item in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return [
        {"name": name, "value": value if isinstance(value, str | None) else json.dumps(value)}
        for name, value in values.items()
    ]


def deserialize_settings(rows: Iterable[Row]) -> Settings:
    """Parse each value by the type of its field. A setting without a row gets its default."""
    values: dict[str, Any] = {}
    for row in rows:
        group, _, name = row["name"].rpartition(".")
        value = json.loads(row["value"]) if row["name"] in PAPER_LIST_SETTINGS else row["value"]
        (values.setdefault(group, {}) if group else values)[name] = value
    return Settings.model_validate(values)
