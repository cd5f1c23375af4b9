"""The dashboard's configuration. The launcher passes it to the pages through environment variables."""

from dataclasses import dataclass, field
from pathlib import Path

from gist.environment import Environment, is_loopback
from gist.errors import GistError

MIN_PASSWORD_LENGTH = 10


@dataclass(frozen=True)
class ServerConfig:
    store_path: Path
    read_only: bool = False
    password: str = field(default="", repr=False)
    is_demo: bool = False  # if True, `store_path` is the demo's directory

    @classmethod
    def from_environment(cls) -> ServerConfig:
        environment = Environment()
        return cls(
            Path(environment.gist_demo or environment.gist_db),
            environment.gist_read_only,
            environment.gist_password,
            bool(environment.gist_demo),
        )

    def require_safe_host(self, host: str | None) -> None:
        """Raise `GistError` unless `host` (None: all interfaces) is loopback or the password is long."""
        if not is_loopback(host) and len(self.password) < MIN_PASSWORD_LENGTH:
            raise GistError(
                f"Host {host or '(all interfaces)'} is not a loopback address, so the dashboard needs a "
                f"login. Set GIST_PASSWORD to at least {MIN_PASSWORD_LENGTH} characters, "
                "or serve on 127.0.0.1."
            )
