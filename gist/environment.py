"""Environment variables, read at call time."""

import ipaddress
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

_Flag = Annotated[bool, BeforeValidator(lambda value: str(value).lower() not in ("0", "false", "no"))]
_Stripped = Annotated[str, AfterValidator(str.strip)]


class Environment(BaseSettings):
    """The variables at the time of construction. A field is its variable's name in lower case.

    An empty variable counts as unset. Numbers and URLs are validated where they are used, so an invalid
    value fails only the feature that needs it. Secrets are omitted from `repr` and from errors.
    """

    model_config = SettingsConfigDict(
        alias_generator=str.upper,
        case_sensitive=True,
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    gist_db: str = "gist.duckdb"
    gist_demo: str = ""  # the demo's directory; set by the launcher
    gist_read_only: _Flag = False
    gist_password: str = Field("", repr=False)
    streamlit_server_ssl_cert_file: str = ""
    display: str = ""
    wayland_display: str = ""

    gist_encoder: str = ""
    omp_num_threads: str = ""

    gist_arxiv_api: str = ""
    gist_arxiv_html: str = ""
    gist_arxiv_pdf: str = ""
    gist_ar5iv: str = ""
    gist_arxiv_pause: str = ""

    gist_api_key: _Stripped = Field("", repr=False)
    gist_api_base_url: _Stripped = ""
    openai_api_key: _Stripped = Field("", repr=False)
    openai_base_url: _Stripped = ""
    openai_org_id: _Stripped = Field("", repr=False)
    openai_project_id: _Stripped = Field("", repr=False)
    openai_custom_headers: _Stripped = Field("", repr=False)


def is_loopback(host: str | None) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address. No name is resolved."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
