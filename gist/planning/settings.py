"""Settings of paper selection."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Strategy = Literal["hypotheses", "keywords", "concepts", "random"]


class PlanningSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    strategy: Strategy = Field(
        default="hypotheses",
        description="Read papers in the voids, near the topic's name or the present concepts, or at random.",
    )
    lambda_plan: float = Field(
        default=0.2, ge=0.001, le=100, description="How closely the plan keeps to the voids' scores."
    )
    use_utility: bool = Field(
        default=True, description="Favour the voids that the unread papers are near to."
    )
    use_prior: bool = Field(default=True, description="Favour the voids with high scores.")
    use_cost: bool = Field(default=True, description="Favour voids and papers that cost few tokens.")
