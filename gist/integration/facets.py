"""The criteria by which experts divide a field. Each has a heading, which can group concepts of its kind."""

from gist.taxonomy.model import Concept

FACET_HEADINGS = {
    "method": "Methods",
    "architecture": "Architectures",
    "training": "Training",
    "data": "Data",
    "task": "Applications",
    "evaluation": "Evaluation",
    "challenge": "Challenges",
}


def is_facet_heading(concept: Concept) -> bool:
    return concept.label in FACET_HEADINGS.values()
