"""Drivers for a dashboard server and a browser tab, shared by the benchmark and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Browser, BrowserContext, Locator, Page, Playwright, Request

TIMEOUT_MS = 120_000
_SERVER_VARIABLES = ("GIST_DB", "GIST_DEMO", "GIST_PASSWORD", "GIST_READ_ONLY")
_IS_IDLE_JS = """() => document.querySelector('[data-test-script-state=notRunning] :is(h1, h3, [role=alert])')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""
# A wait must not return before its script run starts. Usually the script-state attribute signals the end.
# Under load a run can render in one frame; the only signal is then WebSocket messages, then idle frames.
_OBSERVER_JS = """new MutationObserver(changes => window.ran ||= changes.some(c => c.oldValue === 'running'))
    .observe(document, {subtree: true, attributeFilter: ['data-test-script-state'], attributeOldValue: true});
window.WebSocket = class extends WebSocket {
    constructor(...options) { super(...options); this.addEventListener('message', () => window.quiet = 0) }
}"""
_RESET_RUN_STATE_JS = "window.ran = false; window.quiet = -Infinity"
_HAS_RUN_JS = "() => window.ran || ++window.quiet > 12"


def find_chromium(playwright: Playwright) -> str | None:
    """Return the system's Chromium, or else the one that `playwright install chromium` downloaded."""
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright: Playwright) -> Browser:
    """Launch Chromium with name resolution disabled, so that requests to other hosts fail."""
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    # Without a GPU, GPU emulation is slower than software rendering.
    software_rendering = ["--disable-gpu-compositing", "--disable-gpu-rasterization"]
    return playwright.chromium.launch(
        executable_path=find_chromium(playwright), args=[rules, *software_rendering]
    )


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """Context manager that runs a `gist` server command on a free loopback port."""

    def __init__(self, *arguments: str | Path, **environment: str) -> None:
        command = [sys.executable, "-u", "-m", *self._build_command([*map(str, arguments)], find_free_port())]
        inherited = {name: value for name, value in os.environ.items() if name not in _SERVER_VARIABLES}
        self.process = subprocess.Popen(
            command, env=inherited | environment, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdout
        self.url = next((line.split()[-1] for line in self.process.stdout if "://" in line), "")
        if not self.url:
            raise RuntimeError(f"The server exited with status {self.process.wait()} before printing a URL.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def _build_command(self, arguments: list[str], port: int) -> list[str]:
        return ["gist", *arguments, "--no-browser", f"--port={port}"]


class StreamlitServer(Server):
    """A `Server` that runs a `streamlit` command."""

    def _build_command(self, arguments: list[str], port: int) -> list[str]:
        return ["streamlit", *arguments, f"--server.port={port}"]


class Tab:
    """Wrapper of the Playwright `page`. Each action waits for the script rerun that it triggers."""

    def __init__(self, context: BrowserContext, url: str) -> None:
        self.url = url
        self.page: Page = context.new_page()
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")
        self._errors: list[str] = []
        self.page.add_init_script(_OBSERVER_JS)
        self.page.on("request", self._check_request)
        self.page.on("pageerror", lambda error: self._errors.append(f"script error: {error}"))

    def open(self, path: str = "", **parameters: object) -> Self:
        self.page.goto(f"{self.url}/{path}?{urlencode(parameters)}".rstrip("?"))
        return self.wait_until_idle()

    def wait_until_idle(self) -> Self:
        self.page.wait_for_function(_IS_IDLE_JS, timeout=TIMEOUT_MS)
        self._errors += self.page.get_by_test_id("stException").all_inner_texts()
        return self

    def run_and_wait(self, action: Any, *arguments: Any) -> Self:
        """Call `action(*arguments)`, which must trigger a rerun, and wait for that rerun."""
        return self.start_action(action, *arguments).wait_for_rerun()

    def start_action(self, action: Any, *arguments: Any) -> Self:
        self.page.evaluate(_RESET_RUN_STATE_JS)
        action(*arguments)
        return self

    def wait_for_rerun(self) -> Self:
        self.page.wait_for_function(_HAS_RUN_JS, timeout=TIMEOUT_MS)
        return self.wait_until_idle()

    def press(self, key: str) -> Self:
        return self.run_and_wait(self.page.keyboard.press, key)

    def select_tab(self, tab: str) -> Self:
        header = self.page.get_by_role("tab", name=tab, exact=True)
        return self if header.get_attribute("aria-selected") == "true" else self.run_and_wait(header.click)

    def fill(self, label: str, text: str) -> Self:
        self.page.get_by_role("textbox", name=label).fill(text)
        return self

    def get_button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name).locator("visible=true").first

    def click(self, name: str) -> Self:
        return self.run_and_wait(self.get_button(name).click)

    def navigate_to(self, title: str) -> Self:
        return self.run_and_wait(self.sidebar.get_by_role("link", name=title).click)

    def select_option(self, label: str, option: str) -> None:
        """Select `option` in the select box `label`. Outside a form, pass this method to `run_and_wait`."""
        box = self.page.get_by_role("combobox", name=label).locator("visible=true").first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()

    def close(self) -> list[str]:
        """Close the tab; return its external requests, script errors and Streamlit exceptions."""
        self._errors += self.page.get_by_test_id("stException").all_inner_texts()
        self.page.close()
        return self._errors

    def _check_request(self, request: Request) -> None:
        parts = urlsplit(request.url)
        if parts.scheme in ("http", "https") and parts.netloc != urlsplit(self.url).netloc:
            self._errors.append(f"external request: {request.url}")
