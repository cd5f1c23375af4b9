"""Environment variables that third-party libraries read when they are imported."""

import os

_MAX_HUB_TIMEOUT_SECONDS = 86_400


def configure_libraries() -> None:
    """Disable the usage reports that ONNX Runtime and the Hugging Face client send by default."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # The hub client passes these to epoll, which raises OverflowError for a timeout above 24 days.
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        if (seconds := os.environ.get(name, "")).isdecimal():
            os.environ[name] = str(min(int(seconds), _MAX_HUB_TIMEOUT_SECONDS))
