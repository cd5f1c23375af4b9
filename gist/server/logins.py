"""Password checks and login tokens."""

import hmac
import secrets
import threading
import time

from gist.errors import GistError

TOKEN_TTL_SECONDS = 12 * 3600
FAILED_LOGIN_DELAY_SECONDS = 1.0  # slept under the lock, so all clients share one guess per second


class LoginManager:
    """Exchanges the password for tokens, which are valid until they expire or the server stops."""

    def __init__(self, password: str) -> None:
        self._password = password.encode()
        self._expiry_by_token: dict[str, float] = {}
        self._lock = threading.Lock()

    def log_in(self, password: str) -> str:
        with self._lock:
            if not hmac.compare_digest(password.encode(), self._password):
                time.sleep(FAILED_LOGIN_DELAY_SECONDS)
                raise GistError("Incorrect password.")
        token = secrets.token_urlsafe(32)
        self._expiry_by_token[token] = time.time() + TOKEN_TTL_SECONDS
        return token

    def is_valid_token(self, token: str) -> bool:
        return self._expiry_by_token.get(token, 0) > time.time()

    def log_out(self, token: str) -> None:
        self._expiry_by_token.pop(token, None)
