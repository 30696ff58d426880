"""An instructor, a marker and two students on one real hub."""

import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import metadata

import pytest
from packaging.specifiers import SpecifierSet
from playwright.sync_api import expect

from autograder.term.hub import find_proxy
from regkit.errors import RegkitError
from tests.browser.conftest import browser as browser
from tests.browser.lab import Notebook
from tests.needs import require
from tests.term.campus import SYSTEM_PYTHON, new_session, running_hub, sign_in
from tests.term.classroom import answered, sample_of
from tests.term.test_in_browser import snap

DESK = "/services/desk/"
START_HERE = "/lab/tree/chapters/00-start-here.ipynb"


@pytest.fixture(scope="module")
def hub():
    if not SYSTEM_PYTHON.exists():
        pytest.skip(f"other accounts need the system's own Python in this version, {SYSTEM_PYTHON}")
    require(os.geteuid() == 0 and shutil.which("useradd"), "making accounts needs root and useradd")
    version = subprocess.check_output([SYSTEM_PYTHON, "-V"], text=True).split()[1]
    for library in metadata.distributions():
        fits = version in SpecifierSet(library.metadata.get("Requires-Python") or "")
        require(fits, f"{library.name} cannot run on {SYSTEM_PYTHON}. Install the dev extra again")
    try:
        find_proxy()
    except RegkitError as error:
        require(False, str(error))
    with running_hub(students=2) as running:
        yield running


@pytest.fixture(scope="module")
def people(hub):
    """The instructor and the students, once the quiz is handed in and graded."""
    with ThreadPoolExecutor() as pool:
        everyone = list(pool.map(lambda name: sign_in(hub, name), [hub.instructor, *hub.students]))
    instructor, *students = everyone
    instructor.type("autograder release quiz")
    for student in students:
        assert student.press("fetch")[0]["status"] == "fetched"
        student.save("quiz/quiz.ipynb", answered(hub.course, meaning="It is the rise in the mean."))
        student.press("submit")
    instructor.type("autograder collect quiz && autograder grade quiz --jobs 1")
    return everyone


@pytest.fixture
def window(hub, browser):
    """Signs a person in, in a browser of their own, which reaches no other host."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def signed_in(name, address="/"):
        context = stack.enter_context(browser.new_context())
        context.set_default_timeout(120_000)
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
        (page := context.new_page()).goto(hub.url + address)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(hub.passwords[name])
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return page

    with ExitStack() as stack:
        yield signed_in
    # Formgrader asks for MathJax, wherever it runs.
    assert [address for address in outside if "/mathjax/" not in address] == []


def in_lab(page):
    page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
    return Notebook(page)


def new_tab(link):
    with link.page.context.expect_page() as opened:
        link.click()
    return opened.value


@contextmanager
def settings_changed(hub, old, new):
    path = hub.course.root / "course.toml"
    before = path.read_text()
    path.write_text(before.replace(old, new))
    try:
        yield
    finally:
        path.write_text(before)


def test_a_marker_lands_on_the_desk_and_reaches_nothing_else(hub, people, window):
    page = window(hub.marker)
    assert page.url == hub.url + DESK
    expect(page.locator(".user")).to_have_text(hub.marker)
    snap(page, "hub-marker-front")
    page.get_by_role("link", name="Mark", exact=True).click()
    expect(page.locator(".paper")).to_contain_text("It is the rise in the mean.")
    expect(page.locator("main")).to_contain_text("the mean rises by")
    snap(page, "hub-marker-answer")
    page.wait_for_selector("body:not([aria-busy=true])")
    page.keyboard.press("1")
    with page.expect_response("**/save") as saved:
        page.keyboard.press("Enter")
    assert saved.value.ok
    page.goto(hub.url + DESK)
    expect(page.locator("main")).to_contain_text("1 of 2")

    # A page of another site can make the browser send the cookie, and not the desk's own token.
    assert page.request.post(f"{hub.url}{DESK}undo").status == 403
    assert page.goto(f"{hub.url}{DESK}log").status == 403
    for changed in "somebody", '"':
        with settings_changed(hub, hub.marker, changed):
            assert page.goto(hub.url + DESK).status == 403
    assert page.goto(hub.url + DESK).ok
    for place in "lab", "terminals/1", "files/secret.txt", "formgrader":
        assert page.goto(f"{people[0].url}/{place}").status in (403, 404)

    page.request.get(f"{hub.url}/hub/spawn")
    own = sign_in(hub, hub.marker)
    assert "Permission denied" in own.type(f"! ls {hub.course.root}")
    assert "Permission denied" in own.type(f"! cat {hub.course.root}/secret.txt")

    page.goto(f"{hub.url}/hub/logout")
    page.goto(hub.url + DESK)
    expect(page.get_by_label("Password")).to_be_visible()


def test_the_instructor_opens_the_desk_and_formgrader_in_one_click(hub, people, window):
    page = window(hub.instructor)
    in_lab(page)
    expect(page.locator(".jp-DirListing")).to_contain_text("course.toml")
    expect(page.locator(".jp-Launcher")).to_be_visible()
    page.get_by_role("menuitem", name="Nbgrader").click()
    snap(page, "hub-instructor")
    formgrader = new_tab(page.get_by_role("menuitem", name="Formgrader"))
    desk = new_tab(page.get_by_role("button", name="Marking desk"))
    expect(desk.get_by_role("link", name="Log")).to_be_visible()
    snap(desk, "hub-instructor-desk")
    # The desk runs in the instructor's account, so root owns nothing that it wrote.
    assert {path.owner() for path in hub.course.root.rglob("*")} == {hub.instructor}

    source = formgrader.get_by_role("link", name="quiz", exact=True)
    expect(source).to_have_attribute("href", f"/user/{hub.instructor}/lab/tree/./source/quiz")
    snap(formgrader, "hub-formgrader")
    assert formgrader.reload().headers["content-security-policy"] == "frame-ancestors 'none'"
    with hub.course.gradebook() as gradebook:
        work = gradebook.find_submission_notebook("quiz", "quiz", hub.students[0]).id
    with formgrader.expect_response("**/api/comments*") as comments:
        formgrader.goto(f"{people[0].url}/formgrader/submissions/{work}/")
    assert comments.value.ok
    with formgrader.expect_response("**/api/comment/*") as saved:
        formgrader.locator("#meaning-comment").fill("Name the units.")
        formgrader.locator("#meaning-comment").blur()
    assert saved.value.ok


def test_a_student_lands_on_start_here_and_reads_their_feedback(hub, people, window):
    instructor, student, _ = people
    instructor.type("autograder feedback quiz --unfinished")
    page = window(student.name)
    lab = in_lab(page)
    expect(page.locator(".jp-NotebookPanel h1")).to_contain_text("Start here")
    assert "Marking desk" not in page.inner_text("body")
    snap(page, "hub-student")

    lab.command("nbgrader:open-assignment-list")
    page.get_by_role("button", name="Fetch Feedback").click()
    feedback = page.frame_locator(".jp-HTMLViewer iframe")
    expect(feedback.locator("#q4")).not_to_be_in_viewport()
    feedback.locator("a[href='#q4']").click()
    expect(feedback.locator("#q4:target")).to_be_in_viewport()
    assert "Jupyter news" not in page.inner_text("body")
    snap(page, "hub-feedback")

    assert page.goto(hub.url + DESK).status == 403
    expect(page.locator("body")).to_contain_text("for the instructor and the markers")


def test_only_a_sign_in_opens_the_desk(hub, people):
    visitor = new_session()
    assert "/hub/login" in visitor.get(f"{hub.url}{DESK}log").url
    assert visitor.post(f"{hub.url}{DESK}save").status_code == 403
    for page in "", "log", "desk.js":
        reply = people[1].web.get(hub.url + DESK + page, headers={"X-XSRFToken": None})
        assert reply.status_code == 403 and f"You are {people[1].name}" in reply.text
    # Code in the instructor's JupyterLab has that server's token, which is no sign-in.
    token = people[0].type("printenv JUPYTERHUB_API_TOKEN")
    header = {"Authorization": f"token {re.search('[0-9a-f]{32}', token)[0]}"}
    reply = visitor.get(hub.url + DESK, headers=header)
    assert reply.status_code == 403 and f"You are {hub.instructor}" in reply.text


def test_terminals_find_our_commands(people):
    for student in people[1:]:
        assert student.landed == student.url + START_HERE
        assert "exercises passed" in student.type("regkit progress")


def test_a_student_finds_no_solution_and_follows_the_edition(hub, people):
    instructor, student, _ = people
    search = f"""
import io, pathlib, zipfile, regkit
def texts(name, content):
    yield name, content
    if name.endswith(".zip"):
        inner = zipfile.ZipFile(io.BytesIO(content))
        for member in inner.namelist():
            yield from texts(f"{{name}}/{{member}}", inner.read(member))
def holding(*marks):
    skipped = "libraries", "share"
    for folder, below, files in os.walk({str(hub.course.root.parent)!r}):
        below[:] = [name for name in below if name not in skipped]
        for path in (pathlib.Path(folder, file) for file in files):
            if path.is_file() and os.access(path, os.R_OK):
                for name, text in texts(str(path), path.read_bytes()):
                    yield from [name] * any(mark in text for mark in marks)
import os
print(regkit.__file__.startswith({str(hub.course.root.parent)!r}))
print(list(holding(b":tags: [draw]\\n", b"```{{rubric}}", b"secret_" + b"slope")))
print(any("exchange" in name for name in holding(b"# 4. Leverage")))
"""
    # The search itself is kept in the student's history, so its marks are written in pieces.
    search = search.replace("```{rubric}", '```" + b"{rubric}')
    assert student.run(search).split("\n") == ["True", "[]", "True"]

    with settings_changed(hub, "# chapters =", "chapters ="):
        assert "15 chapters" in instructor.type("autograder edition")
    assert "15-mixed-models.ipynb" in student.type("regkit init")
    listed = student.web.get(f"{student.url}/api/contents/chapters").text
    assert "16-smoothing" in listed and "15-mixed-models" not in listed


def test_slow_requests_are_not_cut_and_hold_nobody_up(hub, people):
    _, busy, other = people
    begun = hub.course.root.parent / busy.name / "begun"
    with ThreadPoolExecutor(20) as pool:
        slow = pool.submit(busy.validate, f"import time; open('{begun}', 'w'); time.sleep(21)")
        hub.until(lambda: begun.exists() or slow.done())
        # Validate takes up the whole server, so these wait in the proxy.
        waiting = [pool.submit(new_session().get, f"{busy.url}/api") for _ in range(15)]
        time.sleep(1)
        assert other.web.get(f"{other.url}/api/contents").ok
        assert not any(request.done() for request in waiting)
        assert slow.result() > 21 and all(request.result().ok for request in waiting)


def test_two_students_neither_read_nor_hand_in_each_others_work(hub, people):
    course, (instructor, first, second) = hub.course, people
    for student in first, second:
        total = student.run("import regkit as rk; print(rk.my_data(folder='quiz')['sample'].y[0])")
        assert float(total) == sample_of(course, student.name)["y"][0]
        assert student.web.get(f"{student.url}/formgrader/api/assignments").status_code == 404
    first.run("open('quiz/notes.txt', 'w').write('by the first')")
    first.press("submit")

    base = course.root.parent
    assert second.web.get(f"{first.url}/api/contents/quiz/notes.txt").status_code in (403, 404)
    for attempt in (
        f"open('{base / first.name}/stats/quiz/notes.txt')",
        f"os.listdir('{base / first.name}/.local/share/jupyter/nbgrader_cache')",
        f"os.listdir('{base}/exchange/stats/inbound')",
        f"os.listdir('{base}/exchange/stats/personal/quiz')",
        f"os.rename('{base}/exchange/stats', '{base}/exchange/moved')",
        f"open('{course.root}/secret.txt')",
        f"open('{base}/hub/state/cookie_secret')",
    ):
        assert second.run(f"import os; {attempt}") == "PermissionError", attempt

    said = second.run(f"!nbgrader submit quiz --course stats --student {first.name}")
    assert "Submitted as" in said
    assert f"Handed in: quiz of stats, by {second.name}" in second.run("!regkit submit quiz")
    said = instructor.type("autograder collect quiz")
    assert "0 new, 2 newer" in said
    assert f"claims to be from {first.name}, and was put there by {second.name}" in said
    notes = course.folder("submitted", "quiz", first.name) / "notes.txt"
    assert notes.read_text() == "by the first"
