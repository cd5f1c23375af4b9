"""Credentials from the environment. Their owner binds each to one base URL; the store never does."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field

from gist.environment import Environment
from gist.errors import GistError
from gist.llm.settings import BASE_URL_VARIABLE, KEY_VARIABLE, normalize_base_url

_OPENAI_BASE_URL = "https://api.openai.com/v1"
_command_line_url: ContextVar[str] = ContextVar("command_line_url", default="")


@dataclass(frozen=True)
class Credentials:
    key: str = field(default="", repr=False)
    variable: str = KEY_VARIABLE  # the source of `key`
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def redact(self, text: str) -> str:
        # A placeholder such as "x", which local servers accept, would match ordinary words.
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def bind_key_to(base_url: str | None) -> AbstractContextManager[object]:
    """Bind GIST_API_KEY to a `base_url` from this command's arguments, unless GIST_API_BASE_URL is set."""
    return _command_line_url.set(base_url or "")


def get_credentials(base_url: str) -> Credentials:
    """Return the credentials bound to exactly `base_url`. The path counts, since gateways route by it."""
    environment = Environment()
    bound_url = environment.gist_api_base_url or _command_line_url.get()
    if base_url == normalize_base_url(bound_url) and (key := environment.gist_api_key):
        return Credentials(key, KEY_VARIABLE, _build_headers(key, {}))
    openai_url = environment.openai_base_url or _OPENAI_BASE_URL
    if base_url == normalize_base_url(openai_url) and (key := environment.openai_api_key):
        return Credentials(key, "OPENAI_API_KEY", _build_headers(key, _read_openai_headers(environment)))
    return Credentials()


def describe_missing_key(base_url: str) -> str:
    """Return the instructions for a `base_url` to which no key is bound."""
    if Environment().gist_api_key:
        return (
            f"{KEY_VARIABLE} is not sent to this address, because {BASE_URL_VARIABLE} does not name it. "
            f"If the key belongs to this server, set {BASE_URL_VARIABLE}={base_url} and restart GIST."
        )
    return f"To send a key, set {KEY_VARIABLE} and {BASE_URL_VARIABLE}={base_url}, and restart GIST."


def _read_openai_headers(environment: Environment) -> dict[str, str]:
    lines = (line.partition(":") for line in environment.openai_custom_headers.splitlines())
    headers = {
        "OpenAI-Organization": environment.openai_org_id,
        "OpenAI-Project": environment.openai_project_id,
    }
    headers |= {name.strip(): value.strip() for name, _, value in lines}
    return {name: value for name, value in headers.items() if name and value}


def _build_headers(key: str, extra_headers: Mapping[str, str]) -> dict[str, str]:
    headers = {"Authorization": f"Bearer {key}", **extra_headers}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):  # the HTTP library would quote it in its error
            raise GistError(
                f"The environment variable for the {name} header contains a line break or a non-ASCII "
                "character. Set it again."
            )
    return headers
