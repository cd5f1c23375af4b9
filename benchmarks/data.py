"""Location of the development data, which GIST does not distribute: see docs/benchmarks/README.md."""

import os
from pathlib import Path

DATA = Path(os.environ.get("GIST_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
