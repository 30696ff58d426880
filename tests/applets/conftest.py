import pytest

from tests.applets.sweep import record_marks


@pytest.fixture
def marks(monkeypatch):
    record_marks(monkeypatch)
