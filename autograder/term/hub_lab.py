"""One person's JupyterLab on the hub, which runs this in their account: FOLDER [OPTION ...]."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_data_dir
from tornado import web

from regkit.assignment.jupyter_settings import NO_NEWS
from regkit.common.saving import write_whole
from regkit.errors import RegkitError
from regkit.workspace.in_class import update_course
from regkit.workspace.lab import first_page, lab_options

# Outside a frame, formgrader links to files as if the server were at the root of the site.
_LINKS = ';linkTo = (_, path) => (_, link) => $(link).attr({href: %s + path, target: "_blank"})[0];'


def main(folder: Path, options: list[str]) -> None:
    # The umask keeps work private, and kernels use files: other accounts could listen on a port.
    os.umask(0o077)
    options = ["--KernelManager.transport=ipc", *options]
    if desk := os.environ.get("REGKIT_DESK"):
        _set_up_instructor(desk)
    else:
        folder.mkdir(exist_ok=True)
        try:
            update_course(folder)
        except (RegkitError, OSError) as error:
            # A student whose disk is full needs JupyterLab to make room.
            print(f"{folder.resolve()} was not brought up to date: {error}", file=sys.stderr)
    # Formgrader and the Assignment List work in the folder that they start in.
    os.chdir(folder)
    os.environ.setdefault("JUPYTERHUB_DEFAULT_URL", first_page(Path.cwd()))
    from jupyterhub.singleuser import main as serve

    serve(lab_options(Path.cwd(), options))


def _set_up_instructor(desk: str) -> None:
    """nbgrader shows formgrader in a frame, which the hub forbids. Ours opens a browser tab."""
    pages = {"Marking desk": desk, "Formgrader": f"{_prefix()}formgrader"}
    tabs = {
        text: {"command": "help:open", "args": {"text": text, "url": url, "newBrowserTab": True}}
        for text, url in pages.items()
    }
    stock = [{"command": f"nbgrader:open-{x}"} for x in ("assignment-list", "create-assignment")]
    menu = {"id": "jp-mainmenu-nbgrader", "label": "Nbgrader", "items": [*tabs.values(), *stock]}
    buttons = [{"name": text, "rank": 60, **tab} for text, tab in tabs.items()]
    off = {f"@jupyter/nbgrader:{name}": True for name in ("formgrader", "course-list", "menu")}
    files = {
        "labconfig/page_config.json": {"disabledExtensions": off | NO_NEWS},
        "labconfig/default_setting_overrides.json": {
            "@jupyterlab/mainmenu-extension:plugin": {"menus": [menu]},
            "@jupyterlab/application-extension:top-bar": {"toolbar": buttons},
        },
        "jupyter_server_config.json": {
            "ServerApp": {"jpserver_extensions": {"autograder.term.hub_lab": True}}
        },
    }
    settings = Path(jupyter_data_dir(), "regkit", "hub")
    for name, values in files.items():
        write_whole(settings / name, json.dumps(values).encode())
    os.environ["JUPYTER_CONFIG_PATH"] = str(settings)


def _prefix() -> str:
    return os.environ["JUPYTERHUB_SERVICE_PREFIX"]


class _FormgraderScript(web.RequestHandler):
    def get(self) -> None:
        from nbgrader.server_extensions.formgrader.handlers import static_path

        self.set_header("Content-Type", "text/javascript")
        self.write(Path(static_path, "js", "utils.js").read_bytes())
        self.write(_LINKS % json.dumps(f"{_prefix()}lab/tree/"))


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    """Extensions load in the order of their names, so this route comes before formgrader's."""
    script = f"{_prefix()}formgrader/static/js/utils.js"
    server.web_app.add_handlers(".*$", [(script, _FormgraderScript)])


if __name__ == "__main__":
    main(Path.home() / sys.argv[1], sys.argv[2:])
