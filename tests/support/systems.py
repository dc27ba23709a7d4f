"""What not every system has."""

import os
from contextlib import suppress

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's shell, modes or pipes")


def symlink(path, target):
    """Windows asks for a privilege, and wine only pretends."""
    with suppress(*[OSError] * (os.name == "nt")):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("needs symbolic links")
