"""The project and the job registry, which all sessions of a server share."""

from pathlib import Path

import streamlit as st

from gist.project.demo import Demo
from gist.project.project import Project
from gist.server.config import ServerConfig
from gist.server.jobs import JobRegistry


def get_project() -> Project:
    config = ServerConfig.from_environment()
    return _open_project(
        Demo(config.store_path).path if config.is_demo else config.store_path, config.read_only
    )


def get_job_registry() -> JobRegistry:
    return _create_job_registry(get_project().path)


@st.cache_resource(show_spinner=False, max_entries=1)
def _open_project(path: Path, read_only: bool) -> Project:
    return Project(path, read_only=read_only)


@st.cache_resource(show_spinner=False)
def _create_job_registry(path: Path) -> JobRegistry:
    return JobRegistry()
