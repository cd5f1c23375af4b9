"""Step 0 of a topic: a single root, or an imported taxonomy."""

import datetime
import uuid
from dataclasses import replace

from gist.curation.review_actions import adopt_taxonomy
from gist.curation.values import Decision
from gist.pipeline.inputs import TopicInputs
from gist.pipeline.values import Step
from gist.taxonomy.model import Taxonomy, has_synthetic_root
from gist.taxonomy.names import ROOT
from gist.text.keys import make_name_key


def build_initial_step(
    topic: TopicInputs, start_from: Taxonomy | None, encoder_name: str, created: datetime.datetime
) -> tuple[Step, Taxonomy, list[Decision]]:
    """Return step 0, its taxonomy, and its decision log, which accepts all of `start_from`."""
    taxonomy, log = Taxonomy.create_empty(topic.name), []
    if start_from:
        taxonomy = _adapt_taxonomy(start_from, topic.name)
        edit = adopt_taxonomy(taxonomy)
        log.append(Decision(1, created, 0, edit.action, edit.summary, edit.overrides, ()))
    step = Step(
        id=uuid.uuid4().hex,
        parent=None,
        number=0,
        end=None,
        settings=topic.settings,
        encoder=encoder_name,
        library_revision=topic.library_revision,
        log_position=len(log),
        created=created,
        concept_count=len(taxonomy.concepts) - 1,
    )
    return step, taxonomy, log


def _adapt_taxonomy(taxonomy: Taxonomy, topic_name: str) -> Taxonomy:
    """Label the root with `topic_name`, retain its previous names as synonyms, and accept every edge."""
    root = taxonomy.concepts[taxonomy.root]
    previous_names = () if has_synthetic_root(taxonomy) else root.names
    synonyms = tuple(name for name in previous_names if make_name_key(name) != make_name_key(topic_name))
    new_ids = {ROOT: root.id, root.id: ROOT}  # a topic's root always has the id ROOT
    concepts = {**taxonomy.concepts, root.id: replace(root, label=topic_name, synonyms=synonyms)}
    return Taxonomy.from_concepts(
        (replace(concept, id=new_ids.get(id, id)) for id, concept in concepts.items()),
        (
            replace(edge, parent=parent, child=child, status="accepted")
            for edge in taxonomy.edges
            for parent, child in [[new_ids.get(id, id) for id in edge.link]]
        ),
    )
