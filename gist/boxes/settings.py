"""Training settings of the box model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class TrainingSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    mode: Literal["incremental", "scratch"] = Field(
        default="incremental", description="Go on from the previous step's model, or start anew at each step."
    )
    dimensions: int = Field(default=24, ge=2, le=64, description="Dimensions of the box space (d).")
    coreset_fraction: float = Field(
        default=0.8,
        ge=0,
        le=1,
        description="The share of earlier papers and edges that an incremental update rehearses.",
    )
    lambda_nov: float = Field(
        default=0.2, ge=0, le=100, description="How much the coreset favours examples unlike the new ones."
    )
    lambda_vol: float = Field(
        default=1.0,
        ge=0,
        le=10,
        description="The least half-width of a box on a semantic axis, in standard deviations.",
    )
    negative_weight: float = Field(
        default=0.5,
        ge=0,
        le=10,
        description="How far a new box starts from its siblings on the first two axes.",
    )
    max_epochs: int = Field(
        default=1000, ge=1, le=100_000, description="Where training stops if it has not settled."
    )
