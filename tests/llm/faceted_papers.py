"""Invented titles and abstracts that divide by method and by application, so the tree has a facet heading."""

import json
from itertools import product

TOPIC_NAME = "Representation Learning"
_METHODS = (
    "contrastive learning",
    "knowledge distillation",
    "adversarial training",
    "data augmentation",
    "curriculum learning",
)
_APPLICATIONS = ("machine translation", "question answering", "object detection", "speech recognition")
_TEMPLATES = (
    ("{0} for {1}", "We apply {0} to {1}. With {0}, errors in {1} fall."),
    ("Improving {1} with {0}", "Progress on {1} is slow. Our study of {0} shows gains on {1}."),
)


def write_papers(path):
    combinations = product(_TEMPLATES, _METHODS, _APPLICATIONS)
    records = (
        {
            "id": f"paper-{index}",
            "title": title.format(*terms).capitalize(),
            "abstract": abstract.format(*terms),
            "date": f"{2020 + index // 20}-03-01",
        }
        for index, ((title, abstract), *terms) in enumerate(combinations)
    )
    path.write_text("\n".join(map(json.dumps, records)))
    return path
