import shutil

import pytest

from autograder.course.folder import Course
from tests.marking.staffroom import graded_class, serving


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("marking"))


@pytest.fixture
def course(graded, tmp_path):
    return Course(shutil.copytree(graded.root, tmp_path / "stats"))


@pytest.fixture
def url(course):
    with serving(course) as address:
        yield address
