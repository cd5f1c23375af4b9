"""A topic's settings."""

import datetime
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gist.boxes.settings import TrainingSettings
from gist.errors import GistError
from gist.integration.settings import IntegrationSettings
from gist.llm.settings import PRICE_FIELDS, LlmSettings
from gist.planning.settings import PlanningSettings
from gist.relevance.scope import TopicScope

PAPER_LIST_SETTINGS = ("examples", "include", "exclude")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    all_papers: bool = Field(False, description="The whole library is the topic: no paper is filtered out.")
    description: str | None = Field(
        None,
        max_length=2000,
        description="What the topic is about, in a sentence. The name is then only a label.",
    )
    examples: tuple[str, ...] = Field(
        (), description="Ids of papers that define the topic. The name is then only a label."
    )
    include: tuple[str, ...] = Field(
        (), description="Ids of papers that are on the topic. Similar papers score higher."
    )
    exclude: tuple[str, ...] = Field(
        (), description="Ids of papers that are off the topic. Similar papers score lower."
    )
    steps: int | None = Field(
        None,
        ge=1,
        le=500,
        description="How many steps the timeline has. Left out, 7, or fewer for few papers.",
    )
    start: datetime.date | None = Field(
        None, description="From here the steps are equally long. Left out, they hold equally many papers."
    )
    end: datetime.date | None = Field(None, description="The last day. Left out, the topic's latest paper.")
    first_budget: int = Field(400_000, ge=1, le=10**12, description="Tokens for the first step.")
    step_budget: int = Field(100_000, ge=1, le=10**12, description="Tokens for each later step.")
    max_dollars: float | None = Field(None, ge=0, description="The most that the topic may ever cost.")
    extractor: Literal["local", "llm", "ready"] = Field(
        "local",
        description="What reads the sections: the built-in model, `language`, or a file of extractions.",
    )
    language: LlmSettings | None = Field(None, description="The model for extraction, naming and placement.")
    naming: bool | None = Field(
        None,
        description="`language` names groups and writes definitions. Left out, only if `extractor` is llm.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and input give the same steps.")
    integration: IntegrationSettings = IntegrationSettings()
    training: TrainingSettings = TrainingSettings()
    planning: PlanningSettings = PlanningSettings()

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"`start` ({self.start}) is after `end` ({self.end}). Swap them.")
        if self.extractor == "llm" and self.language is None:
            raise ValueError("LLM extraction needs a language model. Name one, or use the local extractor.")
        if self.naming and self.language is None:
            raise ValueError("`naming` needs a language model. Name one, or set `naming` to false.")
        if conflicting_ids := self.scope.required_ids & self.scope.excluded_ids:
            raise ValueError(
                f"The paper {min(conflicting_ids)} is in `exclude` and in `include` or `examples`."
            )
        return self

    @property
    def scope(self) -> TopicScope:
        return TopicScope(
            self.all_papers,
            self.description or None,
            *map(frozenset, (self.examples, self.include, self.exclude)),
        )

    @property
    def naming_model(self) -> LlmSettings | None:
        """The model that writes names and definitions. One that is set only for placement does not."""
        is_enabled = self.extractor == "llm" if self.naming is None else self.naming
        return self.language if is_enabled else None

    @property
    def naming_key(self) -> Hashable:
        """The settings that decide how many concepts a step can name and define."""
        return self.naming_model and (self.naming_model, self.max_dollars, self.step_budget)

    def relabel_papers(
        self,
        examples: Iterable[str] = (),
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        reset: Iterable[str] = (),
    ) -> dict[str, tuple[str, ...]]:
        """Return the changes that move the given ids to their lists, and remove `reset` from every list."""
        added = dict(zip(PAPER_LIST_SETTINGS, map(tuple, (examples, include, exclude)), strict=True))
        # An example is already on the topic, and stays an example.
        added["include"] = tuple(
            id for id in added["include"] if id not in self.examples or id in added["exclude"]
        )
        moved_ids = set(reset).union(*added.values())
        return {
            name: (*(id for id in getattr(self, name) if id not in moved_ids), *dict.fromkeys(ids))
            for name, ids in added.items()
        }

    def get_token_budget(self, step: int) -> int:
        return self.first_budget if step == 1 else self.step_budget

    def apply_changes(self, changes: Mapping[str, Any]) -> Settings:
        """Return a validated copy with `changes`, whose keys may be dotted, as in "integration.size".

        If `changes` names another model or address, the prices that it does not name become unset.
        """
        values = self.model_dump()
        for name, value in changes.items():
            group, dot, field = name.partition(".")
            if dot and not isinstance(values.get(group) or {}, dict):
                raise GistError(f"The setting {group} has no field {field}.")
            values[group] = {**(values.get(group) or {}), field: value} if dot else value
        try:
            result = Settings.model_validate(values)
        except ValidationError as error:
            raise GistError(
                " ".join(map(_format_validation_error, error.errors(include_input=False)))
            ) from None
        previous, updated = self.language, result.language
        if previous and updated and previous.server_key != updated.server_key and "language" not in changes:
            unset_prices = {name: None for name in PRICE_FIELDS if f"language.{name}" not in changes}
            return result.model_copy(update={"language": updated.model_copy(update=unset_prices)})
        return result


def _format_validation_error(error: Mapping[str, Any]) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"There is no setting {name}."
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Setting {name}: {message}." if name else f"{message}."
