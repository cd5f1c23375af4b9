"""The dashboard's entry point, for `gist app` and `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.widgets.file_access import FileAccessMiddleware
from pages.widgets.navigation import register_pages


def run_page() -> None:
    register_pages().run()


app = st.App(run_page, middleware=[Middleware(FileAccessMiddleware)])
