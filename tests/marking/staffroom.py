"""A graded class, a running desk, and markers who use it without a browser."""

import asyncio
import csv
import re
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import cache
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup
from tornado import httpserver, netutil

from autograder.marking.desk import Desk
from autograder.marking.guides import Guides
from autograder.marking.server import application
from autograder.marking.signin import User
from regkit.errors import RegkitError
from tests.term.classroom import QUIZ, answered, autograder, hand_in, new_course

RUBRIC = """Mark against the student's own slope.

- 1: speaks of the conditional mean.
- 1.5: gives the slope, {eval}`slope:.3f`,
  with its units.
- 0.5: claims no cause."""
SCRIPT = '<img src=x onerror="document.title=\'taken\'"><script>document.title="taken"</script>'
_COPIED = (
    "When x goes up by one unit, the average of y goes up by {}, and this holds only inside the "
    "range of x that was seen in the sample, so nothing is said about causes."
)
# Each begins with a word that tells the tests whose it is.
ANSWERS = {
    "ada01": "Apple. " + _COPIED.format(3.21),
    "ben02": r"Berry. The slope $\hat\beta_1$ is the rise in the mean. Written by ben02.",
    "cy03": "Cherry. " + _COPIED.format(7.5),
    "di04": f"Date. {SCRIPT}",
    "ed05": "Elder. It is steep.",
    "flo06": None,
}
WHOSE = {text.split(".")[0]: student for student, text in ANSWERS.items() if text}
# The automatic questions, which everybody has right.
AUTOMATIC = 7


def graded_class(home):
    source = home / "quiz.md"
    text = QUIZ.read_text(encoding="utf-8").replace("- 3: speaks of the conditional mean.", RUBRIC)
    source.write_text(text, encoding="utf-8")
    course = new_course(home / "stats", list(ANSWERS), sources=[source])
    for student, words in ANSWERS.items():
        hand_in(course, student, answered(course, student, meaning=words))
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz", "--unconfined", "--jobs", 1)
    return course


def exported(course, name="quiz"):
    """Each student's final score, or None."""
    autograder(course, "export", name)
    with (course.root / "exports" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return {
            r["student"]: float(r["score"]) if r["score"] else None for r in csv.DictReader(file)
        }


def in_formgrader(course, student, score, question="meaning"):
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(question, "quiz", "quiz", student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def hand_marks(course, question="meaning"):
    """As nbgrader's own code reads them."""
    with course.gradebook() as gradebook:
        grades = {s: gradebook.find_grade(question, "quiz", "quiz", s) for s in ANSWERS}
        return {s: g.score for s, g in grades.items() if g.manual_score is not None}


@contextmanager
def command(course, *arguments):
    """`autograder mark`, which is stopped at the end. Yields the address that it printed."""
    start = [sys.executable, "-c", "from autograder.cli import main; main()", "mark"]
    with subprocess.Popen(
        [*start, *arguments, "--no-browser"], cwd=course.root, stdout=subprocess.PIPE, text=True
    ) as desk:
        try:
            yield re.search(r"http://\S+", desk.stdout.readline())[0]
        finally:
            desk.terminate()


# One for all the tests, since its process takes seconds to start.
_guides = cache(Guides)


@contextmanager
def serving(course, links=None):
    """Under a prefix, with a sign-in of its own, as on a hub."""

    async def by_header(handler):
        name = handler.request.headers.get("Who")
        if not name:
            raise RegkitError("Sign in.")
        return User(name, name == "Prof")

    async def listen():
        server = httpserver.HTTPServer(application(desk, links or by_header, "/services/desk/"))
        server.add_sockets(sockets)
        return server

    sockets = netutil.bind_sockets(0, "127.0.0.1")
    with closing(Desk(course, links)) as desk, closing(asyncio.new_event_loop()) as loop:
        own, desk.guides = desk.guides, _guides()
        server = loop.run_until_complete(listen())
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            yield f"http://127.0.0.1:{sockets[0].getsockname()[1]}/services/desk/"
        finally:
            loop.call_soon_threadsafe(server.stop)
            asyncio.run_coroutine_threadsafe(server.close_all_connections(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            desk.guides = own


class Marker:
    """Follows links and sends forms, as the page's script does."""

    def __init__(self, url, name):
        self.web, self.home, self.url = requests.Session(), url, url
        self.web.headers["Who"] = name
        self.go(url)

    def fetch(self, address):
        reply = self.web.get(urljoin(self.home, address))
        assert reply.ok, reply.text
        return BeautifulSoup(reply.text, "html.parser"), reply.url

    def go(self, address):
        self.page, self.url = self.fetch(address)
        return self

    def follow(self, words):
        return self.go(self.page.find("a", string=words)["href"])

    def text(self, selector="main"):
        return " ".join(self.page.select_one(selector).get_text(" ").split())

    @property
    def student(self):
        return WHOSE[self.text(".paper").split(".")[0]]

    def open(self, student):
        """The written answer of one student, found as a marker can find it."""
        tiles = self.go(self.home).follow("4. meaning").page.select(".tiles a")
        for tile in tiles:
            if self.go(tile["href"]).text(".paper").startswith(ANSWERS[student].split(".")[0]):
                return self

    def post(self, address, fields=()):
        page = self.page.select_one("#page")
        fields = {"_xsrf": page["data-xsrf"], "nonce": page["data-nonce"], **dict(fields)}
        reply = self.web.post(urljoin(self.home, address), fields)
        self.said = reply.json().get("say", "") if reply.ok else reply.text
        if reply.ok:
            self.go(reply.json().get("go", self.url))
        return reply.status_code

    def send(self, form, **changes):
        form = self.page.select_one(form) if isinstance(form, str) else form
        boxes = form.select("input:not([type=checkbox]), textarea")
        fields = {box["name"]: box.get("value", box.text) for box in boxes}
        fields |= {s["name"]: s.select_one("[selected]")["value"] for s in form.select("select")}
        return self.post(form["action"], fields | changes)

    def save(self, *ticks, **others):
        lines = [select["name"] for select in self.page.select(".line select")]
        return self.send("#marking", **dict(zip(lines, ticks, strict=False)), **others)

    def undo(self):
        return self.post(self.page.select_one("[data-key=u]")["data-post"])

    def editor(self):
        return self.fetch(self.page.select_one("[data-key=r]")["data-open"])[0].form

    def edit(self, line, editor=None, **changes):
        """Change a line, by its number, or add the line "new"."""
        editor = editor or self.editor()
        if line != "new":
            line = editor.select("[name^=was-]")[line - 1]["name"].removeprefix("was-")
        return self.send(editor, **{f"{name}-{line}": value for name, value in changes.items()})
