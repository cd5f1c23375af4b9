"""Whether a server enforces the reply limit, on which every reservation depends."""

from dataclasses import dataclass
from typing import Literal

from gist.llm.protocol import Cache, ChatRequest, Response

# "unverified": the probe's response was not truncated. "exceeded": a call cost more than its reservation.
LimitStatus = Literal["enforced", "unverified", "exceeded"]

PROBE_SUBJECT = "(reply limit check)"
PROBE = ChatRequest(
    'Reply with JSON only: {"answer": "..."}',
    "Write the integers from 1 to 40, separated by commas.",
    {
        "type": "object",
        "properties": {"answer": {"type": "string"}},
        "required": ["answer"],
        "additionalProperties": False,
    },
    max_tokens=16,
)


@dataclass(frozen=True)
class LimitCheck:
    status: LimitStatus
    billed_tokens: int = 0  # these two describe the call that exceeded its reservation
    reserved_tokens: int = 0

    @classmethod
    def from_probe(cls, response: Response) -> LimitCheck:
        """Only a `response` that was truncated at the limit proves that the limit is enforced."""
        is_within_limit = response.usage is None or response.usage.output_tokens <= PROBE.max_tokens
        return cls("enforced" if response.is_truncated and is_within_limit else "unverified")

    def describe_overrun(self) -> str:
        return (
            f"The server billed {self.billed_tokens:,} tokens for a call limited to "
            f"{self.reserved_tokens:,}, so no cap can hold, and GIST sends nothing more to this model at "
            "this address. Use another, or limit replies in the server itself and then pass "
            "--recheck-server (in the dashboard: Settings, Recheck the server)."
        )


LimitChecks = Cache[tuple[str, str], LimitCheck]  # by `LlmSettings.server_key`
