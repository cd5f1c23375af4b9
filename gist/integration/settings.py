"""Integration settings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class IntegrationSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = Field(
        75, ge=5, le=20_000, description="The most concepts to propose, besides those that a curator keeps."
    )
    max_children: int = Field(
        12,
        ge=2,
        le=1_000,
        description="No further child is proposed for a concept that has this many.",
    )
    stability: float = Field(
        0.9,
        ge=0,
        le=1,
        description="How strongly a step favours its concepts and edges: 0 not at all, 1 always.",
    )
    lambda_rel: float = Field(
        0.3, ge=0, le=100, description="The weight of reliability against coverage in choosing relations."
    )
    retention: float = Field(
        0.7, gt=0, le=1, description="The fraction of stated relations that is kept as reliable."
    )
    containment_threshold: float = Field(
        0.9, ge=0.5, le=1, description="How much of a concept must lie inside a box to become its child."
    )
    selection: Literal["both", "coverage", "reliability", "none"] = Field(
        "both", description="The terms by which relations are chosen; none keeps every relation."
    )
    structure: Literal["boxes", "stated", "votes"] = Field(
        "boxes",
        description="Edges come from boxes trained on classified edges, from boxes trained on the "
        "authors' edges alone (stated), or from each concept's most-stated parent (votes).",
    )
