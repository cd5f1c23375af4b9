"""Access control for Streamlit's upload and media endpoints, which it serves without running a page."""

from dataclasses import dataclass
from http import HTTPStatus
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.url_util import make_url_path

from gist.errors import GistError
from gist.server.config import ServerConfig
from pages.widgets.login import get_cookie_name, is_valid_token

_UPLOAD_ROUTE = "_stcore/upload_file/"
_MEDIA_ROUTE = "media/"
_MULTIPART_OVERHEAD_BYTES = 10_000


@dataclass
class _UploadLimit:
    max_bytes: int


# By session id. The session state holds the only strong reference, so an entry ends with its session.
_upload_limits: WeakValueDictionary[str, _UploadLimit] = WeakValueDictionary()


def set_read_only_upload_limit(max_bytes: int) -> None:
    """Set the largest file that a read-only server accepts from the current session; 0 refuses all."""
    if context := get_script_run_ctx():
        st.session_state["file_access.limit"] = _upload_limits[context.session_id] = _UploadLimit(max_bytes)


class FileAccessMiddleware:
    """Rejects an unauthorised request before its body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error_response = _check_request(Request(scope)) if scope["type"] == "http" else None
        await (error_response or self._app)(scope, receive, send)


def _check_request(request: Request) -> Response | None:
    """Return the error response, or None if `request` is allowed."""
    route = request.scope["path"].removeprefix(make_url_path(st.get_option("server.baseUrlPath"), ""))
    if not route.startswith((_UPLOAD_ROUTE, _MEDIA_ROUTE)):
        return None
    config = ServerConfig.from_environment()
    try:
        config.require_safe_host(st.get_option("server.address"))
    except GistError as error:
        return PlainTextResponse(str(error), HTTPStatus.FORBIDDEN)
    if not is_valid_token(request.cookies.get(get_cookie_name(), "")):
        return PlainTextResponse("Log in to upload or download files.", HTTPStatus.FORBIDDEN)
    if config.read_only and request.method == "PUT":
        session_id = route.removeprefix(_UPLOAD_ROUTE).partition("/")[0]
        return _check_read_only_upload(request, session_id)
    return None


def _check_read_only_upload(request: Request, session_id: str) -> Response | None:
    limit = _upload_limits.get(session_id)
    if not limit or not limit.max_bytes:
        return PlainTextResponse("The dashboard is read-only.", HTTPStatus.FORBIDDEN)
    content_length = request.headers.get("Content-Length", "")
    if not content_length.isdecimal() or "Transfer-Encoding" in request.headers:
        return PlainTextResponse("An upload needs a Content-Length header.", HTTPStatus.LENGTH_REQUIRED)
    if int(content_length) > limit.max_bytes + _MULTIPART_OVERHEAD_BYTES:
        return PlainTextResponse(
            f"This page accepts files of at most {limit.max_bytes:,} bytes.", HTTPStatus.CONTENT_TOO_LARGE
        )
    return None
