from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.budget import Budget, BudgetExhausted, Charge, count_tokens

calls = st.lists(st.tuples(st.integers(1, 500), st.floats(0, 1)), max_size=60)


@pytest.mark.parametrize(("text", "tokens"), [("", 0), ("a", 1), ("four", 1), ("fives", 2), ("日本語", 3)])
def test_count_tokens_rounds_up_utf8_bytes(text, tokens):
    assert count_tokens(text) == tokens


@given(st.integers(0, 3000), st.floats(0, 3), calls)
def test_concurrent_calls_respect_both_caps_and_match_ledger_total(tokens, dollars, calls):
    ledger = []
    budget = Budget(tokens, dollars, ledger.append)

    def make_call(max_tokens, fraction):
        try:
            budget.reserve_charge(reservation := Charge("paper", max_tokens, max_tokens / 1000))
        except BudgetExhausted:
            return 0
        budget.settle_charge(reservation, used_tokens := int(max_tokens * fraction), used_tokens / 1000)
        return used_tokens

    with ThreadPoolExecutor(4) as executor:
        used_tokens = sum(executor.map(lambda pair: make_call(*pair), calls))
    ledger += budget.pop_unrecorded()
    assert (
        used_tokens == sum(charge.tokens for charge in ledger) == tokens - budget.remaining_tokens <= tokens
    )
    assert used_tokens / 1000 <= dollars + 1e-9


def test_rejected_charge_leaves_budget_unchanged():
    budget = Budget(10)
    with pytest.raises(BudgetExhausted, match="11 tokens and 10 are left"):
        budget.add_charge(Charge("paper", 11))
    assert (budget.remaining_tokens, budget.pop_unrecorded()) == (10, [])
