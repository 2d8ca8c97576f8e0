"""Tests that need a program or an extra skip without it, but never in CI."""

import importlib.util
import os
import shutil

import pytest


def require(available, what):
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def program(name):
    path = shutil.which(name)
    require(path, f"the program {name}")
    return path


def module(name):
    require(importlib.util.find_spec(name), f"the package {name}")
