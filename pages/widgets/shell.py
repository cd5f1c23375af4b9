"""The shell around every page: login, project, sidebar, header and error handling."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from gist.locations import ASSETS
from gist.project.demo import Demo
from gist.project.project import USER_ERRORS
from gist.server.config import ServerConfig
from pages.widgets import navigation
from pages.widgets.file_access import set_read_only_upload_limit
from pages.widgets.jobs import show_other_jobs
from pages.widgets.login import require_login, show_logout_button
from pages.widgets.messages import (
    display_errors,
    queue_toast,
    show_action_button,
    show_error,
    show_queued_messages,
)
from pages.widgets.pickers import pick_step, pick_topic, track_controlled_widgets
from pages.widgets.store import get_job_registry, get_project
from pages.widgets.text import escape_markdown
from pages.widgets.view import View

Requirement = Literal["nothing", "topic", "step"]


@contextmanager
def open_page(
    title: str, description: str, requires: Requirement = "nothing", read_only_upload_bytes: int = 0
) -> Iterator[View]:
    """Wrap a page's entire body: `with open_page(...) as view:`.

    The body runs only after login, and only if the project has what the page `requires`: a topic, or a topic
    with a step or an imported taxonomy. Otherwise a link to the next action is shown.
    `read_only_upload_bytes` is the largest upload that the page accepts on a read-only server.
    """
    navigation.ensure_registered()
    st.set_page_config(page_title=f"{title} · GIST", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.html(ASSETS / "style.css")
    config = ServerConfig.from_environment()
    try:
        config.require_safe_host(st.get_option("server.address"))
        require_login()
        set_read_only_upload_limit(read_only_upload_bytes)
        view = View(get_project())
        _show_sidebar(title, view, config)
    except USER_ERRORS as error:
        show_error(str(error))
        st.stop()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="header"):
        with st.container(gap=None):
            st.title(title, anchor=False)
            st.caption(description)
        view.header_actions = st.container(
            horizontal=True, vertical_alignment="center", width="content", wrap=False
        )
    show_queued_messages()
    jobs_container = st.container(key="jobs")
    is_ready = _check_requirement(view, requires)
    if is_ready:
        with track_controlled_widgets(title), display_errors():
            yield view
    with jobs_container:
        show_other_jobs()
    if not is_ready:
        st.stop()


def _show_sidebar(title: str, view: View, config: ServerConfig) -> None:
    st.logo(str(ASSETS / "logo.svg"), size="large", icon_image=str(ASSETS / "icon.svg"))
    with st.sidebar:
        with st.container(gap="xsmall"):
            if view.topics:
                pick_topic(view)
            if view.has_topic:
                pick_step(view)
        navigation.show_menu(title, {"Review": len(view.topic.review.queue()) if view.has_topic else 0})
        if view.read_only:
            st.badge("Read-only", icon=":material/lock:", color="gray")
        elif config.is_demo:
            show_action_button("Reset the demo", _reset_demo, config, icon=":material/restart_alt:")
        if config.password:
            show_logout_button()


def _check_requirement(view: View, requires: Requirement) -> bool:
    if (topic_name := navigation.get_query_param("topic")) and not view.has_topic:
        st.warning(f"There is no topic “{escape_markdown(topic_name)}”. Choose one in the sidebar.")
    if requires == "nothing":
        return True
    if not view.has_topic:
        if not topic_name:
            st.info("There is no topic yet. Start one on the Timeline page.", icon=":material/info:")
    elif requires == "step" and not view.snapshot.taxonomy.edges and not view.step:
        advice = "Move to a later step in the sidebar."
        if view.snapshot is view.head:
            advice = "Run the first step on the Timeline page."
        st.info(f"No paper has been read yet. {advice}", icon=":material/info:")
    else:
        return True
    navigation.show_link("Timeline", "Go to the Timeline")
    return False


def _reset_demo(config: ServerConfig) -> None:
    for job in get_job_registry().get_running().values():
        job.cancel()
        job.wait()
    Demo(config.store_path).reset()
    st.cache_data.clear()
    navigation.set_query_params(**dict.fromkeys(navigation.SHARED_PARAMETERS))
    queue_toast("The demo is as it was at the start.")
