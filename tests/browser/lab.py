"""A real JupyterLab on loopback, with our extension, driven through Chromium or Firefox."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import nbformat
from playwright.sync_api import sync_playwright

from regkit.workspace.lab import EXTENSIONS

PATIENCE = 120  # seconds; a loaded CI machine is slow to start kernels
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
SETTINGS = {
    # Cells out of view stay in the page, where a test can find them.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # The theme follows the page's colour scheme: see Notebook.use_theme.
    "apputils-extension/themes": {"adaptive-theme": True},
}


def find_chromium():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def firefox():
    """The system's own Firefox, through WebDriver BiDi.

    Playwright must be no newer than that Firefox understands. For Firefox 153, run
    `pip install --no-deps --target DIR playwright==1.60.0 pyee`, and put DIR on PYTHONPATH.
    """
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    with sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


def write_notebook(path, sources):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@contextmanager
def jupyter_lab(folder, env=None, options=(), command=(sys.executable, "-m", "jupyterlab")):
    """Serve `folder`. `env` adds to the environment; `command` may be `regkit lab`, say."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for name, values in SETTINGS.items():
            path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        token = secrets.token_hex(16)
        environment = {
            **{name: value for name, value in os.environ.items() if name != "MPLBACKEND"},
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
            "IPYTHONDIR": str(home / "ipython"),
            **{name: str(value) for name, value in (env or {}).items()},
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "JUPYTER_TOKEN": token,
        }
        arguments = [
            *command,
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            "--port=0",
            "--expose-app-in-browser",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            # `regkit lab` names its own copy of the extension.
            *[f"--LabApp.extra_labextensions_path={EXTENSIONS}"] * ("jupyterlab" in command),
            *options,
        ]
        log = home / "server.log"
        with log.open("wb") as output:
            server = subprocess.Popen(
                arguments, cwd=folder, env=environment, stdout=output, stderr=output
            )
        try:
            yield Lab(_address(server, home / "runtime", log), token, log)
        finally:
            server.terminate()
            try:
                server.wait(20)
            except subprocess.TimeoutExpired:
                server.kill()


def _address(server, runtime, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for path in runtime.glob("jpserver-*.json"):
            if (text := path.read_text(encoding="utf-8")).endswith("}"):
                port = json.loads(text)["port"]
                # The file is written a moment before the server listens.
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    return f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text(encoding='utf-8')}")


class Lab:
    def __init__(self, url, token, log):
        self.url, self.token, self.log = url, token, log

    @contextmanager
    def open(self, browser, path=None, width=1280, height=1000, **context_options):
        """Open a notebook and wait for its kernel; with no path, just JupyterLab.

        The path "" opens the server's first page.
        """
        context = browser.new_context(
            viewport={"width": width, "height": height}, **context_options
        )
        context.set_default_timeout(PATIENCE * 1000)
        try:
            notebook = Notebook(context.new_page())
            place = f"/tree/{quote(str(path))}" if path else ""
            address = "" if path == "" else f"lab{place}"
            notebook.page.goto(f"{self.url}/{address}?reset&token={self.token}")
            notebook.page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
            if path:
                notebook.wait_for_kernel()
            yield notebook
        finally:
            context.close()


class Notebook:
    """The notebook in front. `page` is Playwright's; `outside` lists requests to other hosts."""

    def __init__(self, page):
        self.page, self.outside, self.script_errors, self.gave_up = page, [], [], False
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda channel: self._note(channel.url))
        page.on("pageerror", lambda error: self._failed(str(error)))

    def _failed(self, error):
        # anywidget says this on a busy machine. It does an applet no harm.
        if error == "[anywidget] Failed to initialize model.":
            self.gave_up = True
        else:
            self.script_errors.append(error)

    def _note(self, url):
        parts = urlsplit(url)
        if parts.scheme not in ("attachment", "blob", "data") and parts.hostname != "127.0.0.1":
            self.outside.append(url)

    def wait_for_kernel(self):
        self.page.wait_for_function(
            """() => {
              const kernel = jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel;
              return kernel?.connectionStatus === "connected" && kernel.status === "idle";
            }""",
            polling=100,
        )

    def command(self, name, **arguments):
        """Run a JupyterLab command, such as "docmanager:save", and wait for it."""
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }",
            [name, arguments],
        )

    def cell(self, index):
        front = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f'[id="{front}"] .jp-Cell').nth(index)

    def sources(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.content.widgets.map(c => c.model.sharedModel.source)"
        )

    def run_all(self):
        self.command("notebook:run-all-cells")

    def run(self, index, source=None):
        """Run one cell, after replacing its source if one is given. Returns the cell."""
        self.page.evaluate(
            """([index, source]) => {
              const notebook = jupyterapp.shell.currentWidget.content;
              notebook.deselectAll();
              notebook.activeCellIndex = index;
              if (source !== null) notebook.activeCell.model.sharedModel.setSource(source);
            }""",
            [index, source],
        )
        self.command("notebook:run-cell")
        return self.cell(index)

    def evaluate(self, expression):
        """The value in the notebook's kernel of an expression that JSON can hold."""
        reply = self.page.evaluate(
            """async (value) => {
              const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
              const request = { code: "", silent: true, user_expressions: { value } };
              return (await kernel.requestExecute(request).done).content.user_expressions.value;
            }""",
            f"__import__('IPython').display.JSON([{expression}])",
        )
        assert reply["status"] == "ok", reply
        return reply["data"]["application/json"][0]

    def errors(self):
        """The text of every traceback and warning among the outputs."""
        stderr = '.jp-OutputArea-output[data-mime-type="application/vnd.jupyter.stderr"]'
        return self.page.locator(stderr).all_inner_texts()

    def save(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")

    def hide_sidebars(self):
        self.page.evaluate("jupyterapp.shell.collapseLeft(), jupyterapp.shell.collapseRight()")

    def use_theme(self, scheme):
        """Switch to "light" or "dark"."""
        self.page.emulate_media(color_scheme=scheme)
        light = str(scheme == "light").lower()
        self.page.wait_for_selector(f'body[data-jp-theme-light="{light}"]', state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def drag(self, locator, dx, dy, steps=5):
        locator.scroll_into_view_if_needed()
        box = locator.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=steps)
        self.page.mouse.up()
