import pytest

from gist.boxes.settings import TrainingSettings
from gist.integration.graph import build_candidate_graph
from gist.integration.integrate import integrate
from gist.integration.settings import IntegrationSettings
from gist.integration.values import Integration, UsageCorpus
from gist.taxonomy.constraints import Constraints
from gist.taxonomy.model import Taxonomy
from gist.taxonomy.partial import PartialTaxonomy, Relation

TOPIC = "Bread Baking"


def _make_partials(papers, confidence):
    """Parse `papers`, each a list of "child" and "parent > child" strings."""
    return [
        PartialTaxonomy(
            f"paper {index}",
            tuple(
                Relation(parent or None, child, f"On {child}.", confidence)
                for parent, _, child in (line.rpartition(" > ") for line in paper)
            ),
        )
        for index, paper in enumerate(papers)
    ]


@pytest.fixture(scope="session")
def build_graph(encoder):
    def build(papers, topic=TOPIC, abstracts=(), confidence=1.0, previous=None, constraints=Constraints()):  # noqa: B008
        taxonomy = previous or Taxonomy.create_empty(topic)
        usage = UsageCorpus(abstracts, (), encoder.encode(abstracts), supplies_names=False)
        return build_candidate_graph(
            taxonomy, _make_partials(papers, confidence), constraints, usage, encoder
        )

    return build


@pytest.fixture(scope="session")
def run_step(encoder):
    def run(papers, previous=None, constraints=None, confidence=1.0, **settings):
        return integrate(
            previous or Integration(Taxonomy.create_empty(TOPIC)),
            _make_partials(papers, confidence),
            constraints or Constraints(),
            UsageCorpus(),
            encoder,
            IntegrationSettings(**settings),
            TrainingSettings(),
            seed=0,
        )

    return run
