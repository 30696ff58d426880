"""Look at a deck: each slide at 1280 by 720, on contact sheets, and a list of those that overflow.

python benchmarks/slides.py 4            # from the page for reading, with still applets
python benchmarks/slides.py 4 --lab      # presented in JupyterLab, with live applets; slower
"""

import argparse
import io
import sys
from pathlib import Path

from PIL import Image, ImageDraw

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from autograder.slides.making import FOLDER, decks_named, make_deck
from regkit.errors import RegkitError
from tests.browser.lab import chromium, jupyter_lab
from tests.browser.presenting import OVERFLOW, next_slide, present


def from_page(browser, out, name, count):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto((out / f"{name}.html").as_uri())
    page.add_style_tag(content="section { margin: 0 0 720px !important }")
    for section in page.locator("section").all():
        section.evaluate("node => node.scrollIntoView()")
        yield page.screenshot(), section.evaluate(OVERFLOW)


def from_lab(browser, out, name, count):
    with jupyter_lab(out) as lab, lab.open(browser, f"{name}.ipynb", 1280, 720) as notebook:
        present(notebook)
        for number in range(1, count + 1):
            notebook.page.wait_for_timeout(300)
            yield notebook.page.screenshot(), notebook.page.locator(".jp-Deck").evaluate(OVERFLOW)
            if number < count:
                next_slide(notebook)
        print(*notebook.errors(), *notebook.script_errors, *notebook.outside, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deck")
    parser.add_argument("--lab", action="store_true")
    options, root = parser.parse_args(), Path.cwd()
    syllabus, out = Syllabus(Course(root)), root / FOLDER
    source = decks_named(syllabus, [options.deck])[0]
    name, (screens, _) = source.stem, make_deck(source, syllabus)
    print(f"{len(screens)} slides, {sum(screen.minutes for screen in screens):g} minutes")
    with chromium() as browser:
        shots = list((from_lab if options.lab else from_page)(browser, out, name, len(screens)))
    pictures = out / "pictures" / name
    pictures.mkdir(parents=True, exist_ok=True)
    for old in pictures.glob("*.png"):
        old.unlink()
    for place, (png, excess) in enumerate(shots):
        (pictures / f"{place + 1:02}.png").write_bytes(png)
        if place % 12 == 0:
            sheet = Image.new("RGB", (3 * 648, 4 * 368), "gray")
        small = Image.open(io.BytesIO(png)).reduce(2)
        ImageDraw.Draw(small).text((4, 2), str(place + 1), "red", font_size=14)
        sheet.paste(small, (place % 3 * 648 + 4, place % 12 // 3 * 368 + 4))
        if place % 12 == 11 or place == len(shots) - 1:
            sheet.save(path := pictures / f"sheet-{place // 12 + 1}.png", compress_level=1)
            print(path)
        if excess:
            print(f"Slide {place + 1} overflows by {excess} pixels: {screens[place].title}")
    return any(excess for _, excess in shots)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RegkitError as error:
        sys.exit(str(error))
