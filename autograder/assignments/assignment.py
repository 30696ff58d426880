"""The one place that asks whether an assignment is personal."""

from autograder.assignments.ordinary import Assignment
from autograder.assignments.personal import PersonalAssignment
from autograder.assignments.source import source_path
from autograder.course.folder import Course


def open_assignment(course: Course, name: str) -> Assignment:
    personal = course.settings and source_path(course, name).is_file()
    return (PersonalAssignment if personal else Assignment)(course, name)
