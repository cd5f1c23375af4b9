"""The choice of LLM, its prices, and the limits on its calls."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
KEY_VARIABLE = "GIST_API_KEY"
BASE_URL_VARIABLE = "GIST_API_BASE_URL"
PRICE_FIELDS = ("input_price", "output_price", "cache_write_price", "cache_read_price")
CACHE_WRITE_FACTOR = 1.25  # OpenAI's price of a cache write, relative to input

_Price = Annotated[float | None, Field(ge=0, le=10_000)]


def normalize_base_url(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/chat/completions")


class LlmSettings(BaseModel):
    """There is no default address and no field for the key: see `gist.llm.api_keys`."""

    # A rejected value is omitted from the error, since it may be a key pasted into the wrong field.
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    backend: Literal["endpoint", "local"] = Field(
        "endpoint", description="An OpenAI-compatible server, or a Hugging Face model run on this machine."
    )
    model: str = Field(
        min_length=1,
        max_length=500,
        description="The server's name for it, or a Hugging Face name or folder.",
    )
    address: str | None = Field(
        None, max_length=2000, description="The server's base URL, such as http://127.0.0.1:8080/v1."
    )
    input_price: _Price = Field(
        None, description="Dollars for a million tokens sent. 0 is free; unset is unknown."
    )
    output_price: _Price = Field(
        None, description="Dollars for a million tokens written. 0 is free; unset is unknown."
    )
    cache_write_price: _Price = Field(
        None, description="For tokens written to the prompt cache. Unset, 1.25 × input_price."
    )
    cache_read_price: _Price = Field(
        None, description="For tokens read from the prompt cache. Unset, input_price."
    )
    concurrency: int = Field(4, ge=1, le=64, description="Calls to a server that are under way at once.")
    timeout: float = Field(120.0, gt=0, le=3600, description="Seconds allowed for one whole request.")
    retries: int = Field(3, ge=0, le=10, description="Further tries after a time-out or a busy server.")
    max_passage_tokens: int = Field(
        2000, ge=100, le=100_000, description="The most of one paper's section that is sent."
    )
    max_reply_tokens: int = Field(
        1200, ge=16, le=100_000, description="The longest reply, hidden reasoning included."
    )
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = Field(
        None, description="For reasoning models; left out, the server decides."
    )
    trust: float = Field(
        4.0, ge=1, le=10**6, description="In placement, the factor on the odds of the parent that it chooses."
    )

    @field_validator("address")
    @classmethod
    def _validate_base_url(cls, address: str | None) -> str | None:
        if not address:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("The address must be a URL, such as http://127.0.0.1:8080/v1.")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(f"The address is saved, so it takes no password or query: use {KEY_VARIABLE}.")
        return normalize_base_url(address)

    @model_validator(mode="after")
    def _validate_backend(self) -> Self:
        if self.backend == "endpoint" and self.address is None:
            raise ValueError("Give the address of the model's server, or choose the local back end.")
        if self.backend == "local" and self.address is not None:
            raise ValueError("A local model has no address. Leave it out, or choose the endpoint back end.")
        return self

    @property
    def server_key(self) -> tuple[str, str]:
        """The (base URL, model) pair to which prices and the reply limit check apply."""
        return self.address or "", self.model

    @property
    def price_known(self) -> bool:
        return self.backend == "local" or None not in (self.input_price, self.output_price)

    def compute_dollars(
        self, input_tokens: int, output_tokens: int, cache_write_tokens: int = 0, cache_read_tokens: int = 0
    ) -> float:
        """Return a call's cost. `input_tokens` includes both cache counts. An unknown price counts as 0."""
        input_price = self.input_price or 0.0
        write_price, read_price = self.cache_write_price, self.cache_read_price
        return (
            (input_tokens - cache_write_tokens - cache_read_tokens) * input_price
            + cache_write_tokens * (CACHE_WRITE_FACTOR * input_price if write_price is None else write_price)
            + cache_read_tokens * (input_price if read_price is None else read_price)
            + output_tokens * (self.output_price or 0.0)
        ) / 1e6

    def get_max_dollars(self, input_tokens: int, output_tokens: int) -> float:
        """Return the cost with all `input_tokens` at the highest input price."""
        return max(
            self.compute_dollars(input_tokens, output_tokens, *cached)
            for cached in ((0, 0), (input_tokens, 0), (0, input_tokens))
        )
