from autograder.sandbox.linux import confine
from tests.needs import require


def require_confinement():
    try:
        confine.require_confinement()
    except confine.NoConfinement:
        require(False, "this system offers no confinement")
