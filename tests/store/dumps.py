"""Every stored field of a project as JSON values, in a form that does not depend on Python names."""

import dataclasses
import datetime
import hashlib
from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from gist.project.repositories.ledger import LedgerRepository
from gist.project.repositories.topic_state import TopicStateCache
from storage.rows import find_row
from storage.steps import list_rows

LIBRARY_TABLES = ("papers", "vectors", "programme_vectors", "fetch_spans", "fetch_results", "fetch_texts")
FIELDS_SINCE_FORMAT_2 = ("generated_fields", "naming_warning")  # omitted while empty


def load_weights(database, step_id):
    """Return the stored box model, whatever its version."""
    with database.read() as cursor:
        return (find_row(cursor, "step_models", step=step_id) or {}).get("safetensors")


def serialize(value):
    """Return a dataclass as the list of its fields, a mapping as ordered pairs, and bytes as their digest."""
    match value:
        case BaseModel():
            return value.model_dump(mode="json")
        case _ if dataclasses.is_dataclass(value):
            fields = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
            return [serialize(item) for name, item in fields if name not in FIELDS_SINCE_FORMAT_2 or item]
        case Mapping():
            return [[key, serialize(item)] for key, item in value.items()]
        case tuple() | list():
            return list(map(serialize, value))
        case frozenset():
            return sorted(value)
        case np.ndarray():
            return value.tolist()
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case datetime.date():
            return value.isoformat()
    return value


def dump_forecast(database, saved):
    """Return the forecast in the form of format 1, which includes the state of its sampler."""
    if saved.forecast is None:
        return None
    with database.read() as cursor:
        contexts, moments, observations, controls = (
            [list(row.values()) for row in list_rows(cursor, f"forecast_{name}", saved.step.id)]
            for name in ("contexts", "moments", "observations", "controls")
        )
    return [
        contexts,
        [[kind, values] for kind, *values in moments],
        observations,
        serialize(saved.forecast.hypotheses),
        [name for (name,) in controls],
    ]


def dump_project(project):
    with project.database.read() as cursor:
        tables = {name: cursor.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in LIBRARY_TABLES}
    tables["vectors"] = [(*key, np.array(vector, "<f4").tobytes()) for *key, vector in tables["vectors"]]
    return {
        "tables": {name: serialize(rows) for name, rows in tables.items()},
        "topics": {topic.name: dump_topic(project.database, topic) for topic in project.list_topics()},
        "programmes": {
            programme.name: {
                "id": programme.id,
                "versions": [
                    serialize(programme.get_version(number)) for number, *_ in programme.list_versions()
                ],
            }
            for programme in project.programmes.list_programmes()
        },
    }


def dump_topic(database, topic):
    state = TopicStateCache(database, topic.id, topic.name).get_state()
    extractions = {}
    for key, extraction in LedgerRepository(database, topic.id).load_extractions().items():
        extractions.setdefault(key.extractor, []).append([key.paper, serialize(extraction)])
    return {
        "id": topic.id,
        "settings": serialize(state.settings),
        "ends": serialize(state.ends),
        "library_revision": state.library_revision,
        "head": state.head_id,
        "taxonomy": serialize(topic.snapshot().taxonomy),
        "decisions": serialize(state.log),
        "ledger": serialize(topic.ledger()),
        "extractions": extractions,
        "steps": [
            {
                "step": serialize(saved.step),
                "taxonomy": serialize(saved.taxonomy),
                "boxes": serialize(saved.boxes),
                "papers": serialize(saved.papers),
                "candidates": serialize(saved.candidates),
                "relation_outcomes": serialize(saved.relation_outcomes),
                "merges": serialize(saved.merge_targets),
                "plan": serialize(saved.plan),
                "forecast": dump_forecast(database, saved),
                "weights": serialize(load_weights(database, saved.step.id)),
            }
            for saved in state.saved_steps.values()
        ],
    }
