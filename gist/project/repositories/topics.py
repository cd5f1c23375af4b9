"""Creating and deleting a topic, with the ledger that outlasts it."""

import datetime
from collections.abc import Sequence

from gist.integration.values import Integration
from gist.pipeline.values import Step
from gist.project.repositories.carryover import DELETED_SUBJECT, hash_topic_name
from gist.project.repositories.settings_rows import serialize_settings
from gist.project.repositories.steps import save_step
from gist.taxonomy.model import Taxonomy
from storage import carryover, topics
from storage.database import Cursor, bump_revision
from storage.rows import (
    insert_rows,
)


def insert_topic(
    cursor: Cursor, topic_id: str, name: str, ends: Sequence[datetime.date], step: Step, taxonomy: Taxonomy
) -> None:
    """Create a topic with the settings of `step`, its step 0. It inherits the ledger of a deleted `name`."""
    row = {
        "id": topic_id,
        "name": name,
        "ends": list(ends),
        "head": step.id,
        "library_revision": step.library_revision,
        "created": step.created,
    }
    insert_rows(cursor, "topics", [row])
    topics.replace_settings(cursor, topic_id, serialize_settings(step.settings))
    bump_revision(cursor, topics.TOPICS_REVISION)
    save_step(cursor, topic_id, step, Integration(taxonomy))
    carryover.attach_charges(cursor, hash_topic_name(name), topic_id)


def delete_topic(cursor: Cursor, topic_id: str, name: str) -> None:
    """Delete all rows of the topic except its ledger, which moves to the digest of `name`."""
    carryover.detach_charges(cursor, topic_id, hash_topic_name(name), DELETED_SUBJECT)
    topics.delete_topic(cursor, topic_id)
