"""The desk as a Tornado application, and `autograder mark`, which serves it."""

import asyncio
import contextlib
import errno
import re
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from sqlalchemy.exc import OperationalError
from tornado import httpserver, netutil, web

from autograder.course.deadlines import due_date, in_utc, local_text
from autograder.course.folder import Course
from autograder.course.rubrics import worded
from autograder.feedback.answers import shown_cell
from autograder.marking import answers, office, overview
from autograder.marking.desk import ChangedError, Desk, Page, Visit, fingerprint, link
from autograder.marking.questions import new_id, read_questions
from autograder.marking.signin import INSTRUCTOR, Links, SignIn, User
from autograder.results.markup import templates
from autograder.results.standing import State
from regkit.common.messages import suggestion
from regkit.common.terminal import explain
from regkit.errors import RegkitError

# A view gives a page, an address to go to, or a reply for the script.
View = Callable[[Visit], Page | str | dict[str, Any]]
_FOR_MARKERS: dict[tuple[str, str], View] = {
    ("GET", ""): office.front_page,
    ("GET", "question"): overview.question_page,
    ("GET", "rubric"): overview.rubric_part,
    ("GET", "start"): answers.start,
    ("GET", "answer"): answers.answer_page,
    ("GET", "model"): answers.model_part,
    ("GET", "notebook"): answers.notebook_part,
    ("GET", "copy"): answers.copy_part,
    ("POST", "hold"): answers.hold,
    ("POST", "save"): answers.save,
    ("POST", "undo"): answers.undo,
    ("POST", "rubric"): overview.edit_rubric,
}
_FOR_INSTRUCTORS: dict[tuple[str, str], View] = {
    ("GET", "student"): office.student_page,
    ("GET", "log"): office.log_page,
    ("GET", "markers"): office.markers_page,
    ("POST", "adopt"): overview.adopt_source,
    ("POST", "regrade"): office.regrade,
    ("POST", "settle"): office.settle,
    ("POST", "markers"): office.edit_markers,
}
_FILES = {"desk.css": "text/css", "desk.js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
LARGEST_REQUEST = 2**20
_JINJA = templates(__package__, "pages")
_JINJA.globals |= {"link": link, "worded": worded, "choices": overview.choices, "State": State}
_JINJA.globals |= {"fingerprint": fingerprint, "shown_cell": shown_cell}


def _rendered(page: Page, visit: Visit, xsrf: bytes) -> str:
    course = visit.book.course
    return _JINJA.get_template(f"{page.template}.html.j2").render(
        page.values,
        visit=visit,
        user=visit.user,
        xsrf=xsrf.decode(),
        nonce=new_id(),
        course=course.coursedir.course_id or course.root.name,
        when=lambda moment: local_text(course, in_utc(moment) or moment),
    )


class _Handler(web.RequestHandler):
    def initialize(self, desk: Desk, sign_in: SignIn) -> None:
        self.desk, self.sign_in = desk, sign_in

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    async def get(self, path: str) -> None:
        try:
            user = await self.sign_in(self)
        except RegkitError as error:
            return self._refuse(403, str(error))
        route = str(self.request.method), path
        if path in _FILES:
            self.set_header("Content-Type", f"{_FILES[path]}; charset=utf-8")
            self.finish(files(__package__).joinpath("pages", path).read_bytes())
        elif route in _FOR_INSTRUCTORS and not user.instructor:
            self._refuse(403, "Only the instructor can do that.")
        elif view := _FOR_MARKERS.get(route) or _FOR_INSTRUCTORS.get(route):
            await self._serve(view, user)
        else:
            self._refuse(404, "The desk has no such page.")

    post = get

    async def _serve(self, view: View, user: User) -> None:
        names = self.request.arguments.keys() - {"token", "_xsrf"}
        fields = {name: self.get_argument(name).replace("\r\n", "\n") for name in names}
        try:
            reply = await asyncio.to_thread(self._reply, view, user, fields, self.xsrf_token)
        except (RegkitError, OperationalError, OSError) as error:
            # After 503 the script tries again.
            status = 400 if isinstance(error, RegkitError) else 503
            message = explain(error) or str(error)
            self._refuse(409 if isinstance(error, ChangedError) else status, message)
            return
        if isinstance(reply, str):
            self.redirect(reply)
        else:
            self.finish(reply)

    def _reply(self, view: View, user: User, fields: dict[str, str], xsrf: bytes) -> Any:
        with self.desk.visit(user, fields) as visit:
            reply = view(visit)
        if isinstance(reply, dict) and "page" in reply:
            reply["page"] = _rendered(reply["page"], visit, xsrf)
        return _rendered(reply, visit, xsrf).encode() if isinstance(reply, Page) else reply

    def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)

    def write_error(self, status_code: int, **details: Any) -> None:
        cause = "The desk could not do that. Its terminal says why."
        self._refuse(status_code, "Reload the page." if status_code == 403 else cause)


def application(desk: Desk, sign_in: SignIn, prefix: str = "/", **settings: Any) -> web.Application:
    """The desk's pages under `prefix`, which begins and ends with a slash."""
    pages = rf"{re.escape(prefix)}([\w.]*)", _Handler, {"desk": desk, "sign_in": sign_in}
    bare = re.escape(prefix[:-1]), web.RedirectHandler, {"url": prefix}
    # The usual log would print the address of each refused request, token and all.
    quiet: dict[str, Any] = {"log_function": lambda handler: None, "xsrf_cookies": True}
    return web.Application([pages, bare], **quiet | settings)


def serve(
    course: Course, name: str, question: str, ip: str, port: int | None, browser: bool
) -> None:
    """Run until Ctrl-C. It opens at the assignment and the question, if they are named."""
    links = Links(course)
    with contextlib.closing(Desk(course, links)) as desk, contextlib.suppress(KeyboardInterrupt):
        page, query = _first_page(desk, name, question)
        sockets = _listen(ip, port, links.port)
        links.port = sockets[0].getsockname()[1]
        host = socket.getfqdn() if ip in ("0.0.0.0", "::") else f"[{ip}]" if ":" in ip else ip

        def address(token: str) -> str:
            return f"http://{host}:{links.port}{link(page, **query, token=token)[1:]}"

        async def run() -> None:
            server = httpserver.HTTPServer(application(desk, links), max_body_size=LARGEST_REQUEST)
            server.add_sockets(sockets)
            print(f"The marking desk is at {address(links.tokens[INSTRUCTOR])}", flush=True)
            print("That link is yours alone: Markers makes others. Ctrl-C stops.", flush=True)
            if browser:
                opening = address(links.single_use)
                threading.Thread(target=webbrowser.open, args=[opening], daemon=True).start()
            await asyncio.Event().wait()

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        asyncio.run(run())


def _first_page(desk: Desk, name: str, wanted: str) -> tuple[str, dict[str, str]]:
    if name:
        due_date(desk.course, name)
    if not wanted:
        return "", {"name": name}
    with desk.visit(User(INSTRUCTOR), {}) as visit:
        questions = read_questions(desk.course, visit.book.session, name)
        written = {question.name: question for question in questions if question.written}
        if wanted not in written:
            advice = suggestion(wanted, written) if written else "It has none."
            raise RegkitError(f"{name} has no written question {wanted}. {advice}")
    return "start", {"question": written[wanted].id}


def _listen(ip: str, port: int | None, last: int) -> list[socket.socket]:
    try:
        return netutil.bind_sockets(last if port is None else port, ip)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise RegkitError(f"The desk cannot listen on {ip}: {error.strerror}.") from error
        # Another port would break the markers' links without a word.
        raise RegkitError(
            f"Port {port or last} is in use. If the desk is running already, use that one. "
            "Otherwise add --port 0, which finds a free port."
        ) from error
