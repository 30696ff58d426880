"""The marking desk as a service of the hub, which runs this as the instructor: COURSE."""

import asyncio
import contextlib
import getpass
import os
import secrets
import signal
import sys
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from jupyterhub.services.auth import HubOAuth, HubOAuthCallbackHandler
from tornado import httputil, web

from autograder.course.folder import Course
from autograder.marking.desk import Desk
from autograder.marking.server import LARGEST_REQUEST, application
from autograder.marking.signin import User
from autograder.term.hub import is_marker
from regkit.errors import RegkitError


class HubSignIn:
    """Admits the account that runs the desk, and the markers whom the course names."""

    def __init__(self, course: Course) -> None:
        self._root, self._instructor = course.root, getpass.getuser()
        self._hub = HubOAuth.instance()

    async def __call__(self, handler: web.RequestHandler) -> User:
        # This also refuses a cookie that comes without the page's own token against forgery.
        person = await self._hub.get_user(handler, sync=False)
        if not person:
            self._send_to_hub(handler)
        name = person["name"]
        # Not every token of theirs opens the desk: the one that their JupyterLab holds does not.
        if person["kind"] == "user" and self._hub.check_scopes(self._hub.access_scopes, person):
            instructor = name == self._instructor
            if instructor or is_marker(self._root, name):
                return User(name, instructor)
        raise RegkitError(f"The desk is for the instructor and the markers. You are {name}.")

    def _send_to_hub(self, handler: web.RequestHandler) -> NoReturn:
        request = handler.request
        if request.method != "GET" or "X-XSRFToken" in request.headers:
            # The page's script cannot show the hub's form.
            raise RegkitError("Your sign-in has ended. Reload the page.")
        verifier, challenge, method = self._hub.generate_pkce_code_challenge()
        state = self._hub.set_state_cookie(handler, request.uri, code_verifier=verifier)
        query = {"state": state, "code_challenge": challenge, "code_challenge_method": method}
        handler.redirect(httputil.url_concat(self._hub.login_url, query))
        raise web.Finish


async def serve(course: Course) -> None:
    prefix = os.environ["JUPYTERHUB_SERVICE_PREFIX"]
    address = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    with contextlib.closing(Desk(course)) as desk:
        # Tornado's check for forgery would run before the hub's, and not know its tokens.
        settings = {"cookie_secret": secrets.token_bytes(32), "xsrf_cookies": False}
        app = application(desk, HubSignIn(course), prefix, **settings)
        app.add_handlers(".*", [(f"{prefix}oauth_callback", HubOAuthCallbackHandler)])
        app.listen(address.port or 0, address.hostname, max_body_size=LARGEST_REQUEST)
        await asyncio.Event().wait()


if __name__ == "__main__":
    # The hub stops us with this signal, which a hub started in the background passes on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.umask(0o077)
    os.chdir(sys.argv[1])
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(Course(Path.cwd()).recovered()))
