"""Read-only analyses of any snapshot of a topic."""

from collections.abc import Sequence

from gist.curation import integrity, undo
from gist.curation.values import Decision, Finding
from gist.emergence.outcomes import evaluate_forecast
from gist.emergence.values import HORIZON, Forecast, Outcomes
from gist.integration.facets import is_facet_heading
from gist.interchange.export_data import extract_accepted_taxonomy
from gist.placement.matching import partition_suggestions
from gist.placement.values import Suggestion
from gist.project.project import Project
from gist.project.snapshot import Snapshot
from gist.project.topic import Topic
from gist.taxonomy.model import Concept, Edge, Taxonomy


def list_active_decisions(snapshot: Snapshot) -> list[Decision]:
    """Return the decisions that can be undone and have not been, oldest first."""
    return undo.list_active_decisions(snapshot.log)


def check_snapshot(topic: Topic, snapshot: Snapshot) -> list[Finding]:
    """Run the integrity checks on `snapshot` with the current settings of `topic`."""
    return integrity.check_integrity(snapshot.taxonomy, topic.settings.integration.max_children)


def is_inferred_grouping(concept: Concept, edge: Edge) -> bool:
    """Return whether `concept`, the child of `edge`, is a facet heading that no paper or curator named."""
    return edge.origin == "inferred" and not edge.evidence and is_facet_heading(concept)


def get_accepted_taxonomy(snapshot: Snapshot) -> Taxonomy:
    """Return the taxonomy that an export of `snapshot` with `accepted_only=True` contains."""
    return extract_accepted_taxonomy(snapshot.taxonomy)


def match_suggestions(
    snapshot: Snapshot, suggestions: Sequence[Suggestion]
) -> tuple[dict[str, str], list[Suggestion]]:
    """Return the concept id of each term label that `snapshot` has, and the suggestions to propose."""
    return partition_suggestions(suggestions, snapshot.taxonomy)


def evaluate_hypotheses(project: Project, snapshot: Snapshot, later: Sequence[Snapshot]) -> Outcomes:
    """Evaluate the hypotheses of `snapshot` against `later`, the snapshots that follow it on its branch."""
    return evaluate_forecast(
        snapshot.forecast or Forecast(),
        snapshot.waiting,
        snapshot.taxonomy,
        [following.taxonomy for following in later[:HORIZON]],
        project.encoder,
    )
