"""Benchmarks and tools take minutes, and public data or solvers. So they only parse arguments."""

import argparse
import importlib.util
import runpy
import sys
from pathlib import Path

import click
import pytest

from tests.docs.pages import ROOT


class _Parsed(BaseException):
    pass


def check_arguments(module, arguments):
    if module == "venv":
        return
    if module == "pytest":
        assert all((ROOT / word).exists() for word in arguments if word.startswith("tests"))
        return
    assert module.startswith(("benchmarks.", "tools.")), f"What is python -m {module}?"
    spec = importlib.util.find_spec(module)
    assert spec, f"There is no {module}."
    main = Path(spec.origin.replace("__init__.py", "__main__.py")).read_text()
    if "import argparse" not in main and "import click" not in main:
        assert not arguments, f"{module} takes no arguments."
        return
    parse = argparse.ArgumentParser.parse_args

    def stop(*_):
        raise _Parsed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [module, *arguments])
        patch.delitem(sys.modules, module, raising=False)
        patch.setattr(argparse.ArgumentParser, "parse_args", lambda *given: stop(parse(*given)))
        patch.setattr(click.Command, "invoke", stop)
        # The paths are placeholders, such as FOLDER.
        patch.setattr(click.Path, "convert", lambda self, value, *_: value)
        with pytest.raises(_Parsed):
            runpy.run_module(module, run_name="__main__")
