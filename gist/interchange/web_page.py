"""A self-contained, searchable HTML page, whose Content-Security-Policy allows only its inline script."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gist.interchange.export_data import ExportData

_TEMPLATES = Path(__file__).parent / "templates"
_ENVIRONMENT = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_html(export_data: ExportData) -> bytes:
    taxonomy = export_data.taxonomy
    entries: dict[str, dict[str, Any]] = {}
    for _, parent, key in taxonomy.outline():
        entry = {
            "concept": taxonomy.concepts[key],
            "edge": taxonomy.links[parent, key] if parent else None,
            "papers": [] if key in entries else export_data.get_papers(key),
            "repeated": key in entries,
            "children": [],
        }
        entries.setdefault(key, entry)
        if parent:
            entries[parent]["children"].append(entry)
    return render_template("taxonomy.html", export_data=export_data, root=entries[taxonomy.root])


def render_template(template: str, **values: Any) -> bytes:
    script = (_TEMPLATES / "search.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _ENVIRONMENT.get_template(template).render(script=Markup(script), digest=digest, **values).encode()
