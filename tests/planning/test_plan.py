from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gist.emergence.forecast import compute_forecast
from gist.integration.values import Integration
from gist.planning.plan import create_plan
from gist.planning.queries import build_void_queries
from gist.planning.settings import PlanningSettings, Strategy
from gist.taxonomy.model import Taxonomy
from tests.emergence import cooking
from tests.emergence.cooking import TITLES

RELEVANCE = np.ones(len(TITLES))


@pytest.fixture(scope="module")
def state(encoder):
    integration = cooking.make_integration(encoder)
    return integration, compute_forecast(
        integration, cooking.make_collection(encoder), cooking.DATES, encoder
    )


@pytest.fixture(scope="module")
def vectors(encoder):
    return encoder.encode(TITLES)


@given(
    st.sampled_from(get_args(Strategy)),
    st.lists(st.integers(0, 900), min_size=len(TITLES), max_size=len(TITLES)),
    st.integers(0, 10_000),
    st.booleans(),
)
def test_plan_is_within_budget_and_maximal(state, vectors, encoder, strategy, costs, budget, is_first_step):
    previous_state = (Integration(Taxonomy.create_empty("Cooking")), None) if is_first_step else state
    settings = PlanningSettings(strategy=strategy)
    result = create_plan(*previous_state, TITLES, vectors, costs, RELEVANCE, budget, encoder, settings)
    cost_by_paper = dict(zip(TITLES, costs, strict=True))
    assert result.tokens == sum(map(cost_by_paper.get, result.papers)) <= budget
    assert all(
        cost_by_paper[paper] > budget - result.tokens for paper in cost_by_paper.keys() - result.papers
    )
    assert sorted(paper for target in result.targets for paper in target.papers) == sorted(set(result.papers))


def test_hypotheses_strategy_reads_every_void_and_concepts_strategy_does_not(state, vectors, encoder):
    def count_read_voids(strategy):
        settings = PlanningSettings(strategy=strategy)
        plan = create_plan(*state, TITLES, vectors, [100] * len(TITLES), RELEVANCE, 400, encoder, settings)
        return sum(
            bool(set(cooking.TITLES_BY_GROUP[name]) & set(plan.papers)) for name in cooking.VOID_PARENTS
        )

    assert count_read_voids("concepts") < count_read_voids("hypotheses") == 2


@pytest.mark.parametrize(
    "changes", [{"use_utility": False}, {"use_prior": False}, {"use_cost": False}, {"lambda_plan": 2}]
)
def test_each_setting_changes_query_weights(state, vectors, encoder, changes):
    def compute_weights(settings):
        costs = np.array([50] * (len(TITLES) - 3) + [900] * 3)
        return build_void_queries(*state, vectors, costs, 1900, encoder, settings).weights

    difference = compute_weights(PlanningSettings()) - compute_weights(PlanningSettings(**changes))
    assert abs(difference).max() > 0.005


def test_plan_reflects_edits_made_after_forecast(state, encoder):
    edited = cooking.make_taxonomy({"Cooking": ["Baking", "Astronomy"], "Baking": ["Bread"]})
    titles = [*TITLES[1:], "Telescopes for Distant Galaxies"]
    integration, vectors = replace(state[0], taxonomy=edited), encoder.encode(titles)
    plan = create_plan(integration, state[1], titles, vectors, [1] * len(titles), RELEVANCE, 99, encoder)
    assert {target.concept for target in plan.targets} <= edited.concepts.keys()
    assert titles[-1] in next(target.papers for target in plan.targets if target.concept == "Astronomy")
