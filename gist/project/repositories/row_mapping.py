"""One declaration of a value's columns, used both to save and to load it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from storage.rows import Row


@dataclass(frozen=True)
class RowMapping[T]:
    """Columns are listed and never derived from `value_type`, so a Python rename cannot change the file."""

    value_type: Callable[..., T]
    columns: str  # space-separated; each holds the attribute of the same name
    renamed: Mapping[str, str] = field(default_factory=dict)  # the attributes of further columns, by column
    struct_lists: Mapping[str, RowMapping[Any]] = field(default_factory=dict)  # by STRUCT[] column
    embedded: Mapping[str, RowMapping[Any]] = field(default_factory=dict)  # by attribute; in the same row

    def to_row(self, value: T) -> Row:
        row = {column: getattr(value, attribute) for column, attribute in self._attribute_by_column.items()}
        for column, mapping in self.struct_lists.items():
            row[column] = list(map(mapping.to_row, getattr(value, column)))
        for attribute, mapping in self.embedded.items():
            row |= mapping.to_row(getattr(value, attribute))
        return row

    def from_row(self, row: Row, **attributes: Any) -> T:
        """Build the value, with lists as tuples. `attributes` are those that have no column."""
        for column, attribute in self._attribute_by_column.items():
            attributes[attribute] = _convert_lists(row[column])
        for column, mapping in self.struct_lists.items():
            attributes[column] = tuple(map(mapping.from_row, row[column]))
        for attribute, mapping in self.embedded.items():
            attributes[attribute] = mapping.from_row(row)
        return self.value_type(**attributes)

    @cached_property
    def _attribute_by_column(self) -> dict[str, str]:
        return {column: column for column in self.columns.split()} | dict(self.renamed)


def _convert_lists(value: Any) -> Any:
    return tuple(map(_convert_lists, value)) if isinstance(value, list) else value
