import pytest

from gist.emergence.outcomes import evaluate_forecast
from gist.emergence.values import Context, Forecast, Hypothesis
from tests.emergence.cooking import TREE, make_candidates, make_taxonomy

BEFORE = make_taxonomy(TREE)


def make_forecast(*predictions):
    return Forecast(
        tuple(Hypothesis(name, Context("expansion", parent), (), (), 0) for name, parent in predictions)
    )


def add_children(origin="attested", **children):
    return make_taxonomy(TREE | {p: [*TREE.get(p, ()), *added] for p, added in children.items()}, origin)


WITH_PASTRY = add_children(Baking=["Pastries"])


@pytest.mark.parametrize(
    ("parent", "later", "expected_status", "expected_delay"),
    [
        ("Baking", [WITH_PASTRY], "hit", 1),
        ("Baking", [BEFORE, WITH_PASTRY], "hit", 2),
        ("Baking", [BEFORE], "pending", 0),
        ("Baking", [BEFORE, BEFORE, WITH_PASTRY], "miss", 0),
        ("Frying", [WITH_PASTRY, WITH_PASTRY], "misplaced", 1),
        ("Cooking", [WITH_PASTRY, WITH_PASTRY], "misplaced", 1),
        ("Baking", [add_children(Frying=["Pastries"]), WITH_PASTRY], "hit", 2),
        ("Baking", [add_children(Baking=["Sweets"], Sweets=["Pastries"])], "hit", 1),
        ("Baking", [add_children("curated", Baking=["Pastries"])], "curated", 1),
    ],
)
def test_hit_needs_predicted_parent_within_two_steps(encoder, parent, later, expected_status, expected_delay):
    (outcome,) = evaluate_forecast(make_forecast(("Pastry", parent)), (), BEFORE, later, encoder).outcomes
    assert (outcome.status, outcome.delay) == (expected_status, expected_delay)


def test_one_concept_confirms_one_hypothesis(encoder):
    forecast = make_forecast(("Pastry", "Baking"), ("Pastries", "Baking"))
    assert evaluate_forecast(forecast, (), BEFORE, [WITH_PASTRY] * 2, encoder).hits == 1


def test_control_has_one_candidate_per_hypothesis_that_the_curator_did_not_add(encoder):
    forecast = make_forecast(("Beer", "Fermentation"), ("Tempura", "Frying"))
    candidates = make_candidates({"Pastry": "Baking", "Kimchi": "Fermentation"})
    result = evaluate_forecast(forecast, candidates, BEFORE, [WITH_PASTRY] * 2, encoder)
    assert [outcome.status for outcome in result.outcomes] == ["curated", "miss"]
    assert [(outcome.name, outcome.status) for outcome in result.controls] == [("Pastry", "hit")]
