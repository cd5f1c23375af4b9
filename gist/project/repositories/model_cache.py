"""Stored caches of paid LLM results, and of each server's reply limit check."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gist.llm.protocol import Response
from gist.llm.reply_limit import LimitCheck
from gist.llm.settings import LlmSettings
from gist.placement.choices import ParentChoice, PlacementCache
from gist.project.repositories.row_mapping import RowMapping
from storage.database import Database
from storage.rows import (
    Row,
    delete_rows,
    find_row,
    insert_rows,
)

NO_TOPIC = ""  # the scope of placement in taxonomy files

_LIMIT_CHECK = RowMapping(LimitCheck, "status billed_tokens reserved_tokens")
# A cache hit costs nothing, so it has no usage.
_RESPONSE = RowMapping(partial(Response, usage=None), "text log_probabilities error_message")
_CHOICE = RowMapping(ParentChoice, "parent method candidates")


@dataclass
class _TableCache[Key, Value]:
    database: Database
    table: str
    mapping: RowMapping[Value]
    serialize_key: Callable[[Key], Row]

    def get(self, key: Key) -> Value | None:
        with self.database.read() as cursor:
            row = find_row(cursor, self.table, **self.serialize_key(key))
        return self.mapping.from_row(row) if row else None

    def __setitem__(self, key: Key, value: Value) -> None:
        with self.database.write() as cursor:
            delete_rows(cursor, self.table, **self.serialize_key(key))
            insert_rows(cursor, self.table, [self.serialize_key(key) | self.mapping.to_row(value)])


class StoredLimitChecks(_TableCache[tuple[str, str], LimitCheck]):
    """Keyed by (base URL, model), and shared by all topics."""

    def __init__(self, database: Database) -> None:
        super().__init__(
            database, "reply_limit_checks", _LIMIT_CHECK, lambda key: {"base_url": key[0], "model": key[1]}
        )

    def reset(self, settings: LlmSettings) -> None:
        with self.database.write() as cursor:
            delete_rows(cursor, self.table, **self.serialize_key(settings.server_key))


def open_placement_cache(database: Database, topic_id: str) -> PlacementCache:
    def serialize_key(key: str) -> Row:
        return {"topic": topic_id, "hash": key}

    return PlacementCache(
        _TableCache(database, "placement_responses", _RESPONSE, serialize_key),
        _TableCache(database, "placement_choices", _CHOICE, serialize_key),
    )
