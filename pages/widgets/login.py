"""The login form that guards every page when GIST_PASSWORD is set."""

from functools import cache

import streamlit as st

from gist.errors import GistError
from gist.server.config import ServerConfig
from gist.server.logins import TOKEN_TTL_SECONDS, LoginManager

_POLL_SECONDS = 5


def is_logged_in() -> bool:
    return is_valid_token(get_token())


def is_valid_token(token: str) -> bool:
    """Return True if `token` is valid or no password is set.

    This needs no script run, so deferred downloads and middleware can call it.
    """
    return not ServerConfig.from_environment().password or _get_login_manager().is_valid_token(token)


def require_login() -> None:
    """Stop the script run unless the user is logged in. A cookie keeps the login across reloads and tabs."""
    if is_logged_in():
        return
    with st.container(horizontal_alignment="center", key="login"), st.form("password", width=380):
        st.subheader("Log in to GIST", anchor=False)
        password = st.text_input("Password", type="password", autocomplete="current-password")
        if st.form_submit_button("Log in", type="primary", width="stretch"):
            try:
                st.session_state["login.token"] = _get_login_manager().log_in(password)
                st.rerun()
            except GistError as error:
                st.error(str(error), icon=":material/error:")
    st.stop()


def show_logout_button() -> None:
    st.button(
        "Log out",
        icon=":material/logout:",
        size="small",
        on_click=_get_login_manager().log_out,
        args=(get_token(),),
    )
    cookie = f"{get_cookie_name()}={get_token()}; path=/; max-age={TOKEN_TTL_SECONDS}; SameSite=Strict"
    st.html(
        f'<script>document.cookie = "{cookie}" + (location.protocol === "https:" ? "; Secure" : "")</script>',
        unsafe_allow_javascript=True,
    )
    _poll_login()


@st.fragment(run_every=_POLL_SECONDS)
def _poll_login() -> None:
    """Replace an open page with the login form once its login has expired or ended in another tab."""
    if not is_logged_in():
        st.rerun()


def get_token() -> str:
    return st.session_state.get("login.token") or st.context.cookies.get(get_cookie_name(), "")


def get_cookie_name() -> str:
    return f"gist_login_{st.get_option('server.port')}"  # browsers share cookies between ports


def _get_login_manager() -> LoginManager:
    return _create_login_manager(ServerConfig.from_environment().password)


@cache
def _create_login_manager(password: str) -> LoginManager:
    return LoginManager(password)
