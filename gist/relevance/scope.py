"""The settings that define a topic's papers, besides its name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TopicScope:
    """With `description` or `example_ids`, these define the topic, and its name is only a label."""

    all_papers: bool = False
    description: str | None = None
    example_ids: frozenset[str] = frozenset()
    included_ids: frozenset[str] = frozenset()
    excluded_ids: frozenset[str] = frozenset()

    @property
    def is_defined_by_name(self) -> bool:
        return not (self.all_papers or self.description or self.example_ids)

    @property
    def required_ids(self) -> frozenset[str]:
        return self.example_ids | self.included_ids

    @property
    def labelled_ids(self) -> frozenset[str]:
        return self.required_ids | self.excluded_ids


DEFAULT_SCOPE = TopicScope()
