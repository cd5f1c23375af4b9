"""A hard cap on tokens and money."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from gist.errors import GistError

BYTES_PER_TOKEN = 4


def count_tokens(text: str) -> int:
    """Estimate the tokens of `text` offline, as one per four bytes of UTF-8, rounded up."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


class BudgetExhausted(GistError):
    def __init__(self, message: str, is_money_cap: bool = False) -> None:
        super().__init__(message)
        self.is_money_cap = is_money_cap  # otherwise the token budget


@dataclass(frozen=True)
class Charge:
    """A ledger entry. A settlement that refunds part of a reservation is negative."""

    subject: str
    tokens: int
    dollars: float = 0.0
    price_known: bool = True  # if False, `dollars` is a lower bound


class Budget:
    """Thread-safe caps. A reservation is recorded before its call, so after a crash it counts as spent.

    Other charges are buffered for `pop_unrecorded`, to be saved in one transaction with their results.
    """

    def __init__(
        self, tokens: int, dollars: float | None = None, record: Callable[[Charge], None] | None = None
    ) -> None:
        self.remaining_tokens = tokens
        self.remaining_dollars = float("inf") if dollars is None else dollars
        self.rejections: dict[str, BudgetExhausted] = {}  # by subject, if its latest charge exceeded a cap
        self._record = record
        self._unrecorded: list[Charge] = []
        self._lock = threading.Lock()

    def reserve_charge(self, max_cost: Charge) -> None:
        """Reserve `max_cost`, the upper bound of a paid call. Raise BudgetExhausted if it exceeds a cap."""
        with self._lock:
            self._deduct_cost(max_cost)
        if self._record:
            self._record(max_cost)

    def settle_charge(self, reservation: Charge, tokens: int, dollars: float = 0.0) -> None:
        """Replace `reservation` by the reported `tokens` and `dollars`."""
        correction = replace(
            reservation, tokens=tokens - reservation.tokens, dollars=dollars - reservation.dollars
        )
        with self._lock:
            self.remaining_tokens -= correction.tokens
            self.remaining_dollars -= correction.dollars
            self._unrecorded.append(correction)

    def add_charge(self, cost: Charge) -> None:
        """Deduct the known `cost` of local work. Raise BudgetExhausted if it exceeds a cap."""
        with self._lock:
            self._deduct_cost(cost)
            self._unrecorded.append(cost)

    def pop_unrecorded(self) -> list[Charge]:
        with self._lock:
            charges, self._unrecorded = self._unrecorded, []
        return charges

    def _deduct_cost(self, cost: Charge) -> None:
        if cost.dollars > self.remaining_dollars:
            message = f"It needs ${cost.dollars:.4f} and ${max(0, self.remaining_dollars):.4f} is left."
            self._reject_charge(cost.subject, BudgetExhausted(message, is_money_cap=True))
        if cost.tokens > self.remaining_tokens:
            message = f"It needs {cost.tokens:,} tokens and {max(0, self.remaining_tokens):,} are left."
            self._reject_charge(cost.subject, BudgetExhausted(message))
        self.rejections.pop(cost.subject, None)
        self.remaining_tokens -= cost.tokens
        self.remaining_dollars -= cost.dollars

    def _reject_charge(self, subject: str, error: BudgetExhausted) -> None:
        self.rejections[subject] = error
        raise error
