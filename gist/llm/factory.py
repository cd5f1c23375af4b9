"""Select the back end that the settings name."""

from functools import lru_cache

from gist.llm.protocol import Llm
from gist.llm.settings import LlmSettings


def open_model(settings: LlmSettings) -> Llm:
    """Return the back end for `settings`. Nothing is sent or loaded until the first call."""
    if settings.backend == "local":
        return _open_local_model(settings.model)

    from gist.llm.endpoint import EndpointModel

    return EndpointModel(settings)


@lru_cache(maxsize=1)  # weights take gigabytes
def _open_local_model(name: str) -> Llm:
    from gist.llm.local import LocalModel

    return LocalModel(name)
