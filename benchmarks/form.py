"""What changing a field of the form costs, beside training, and whether it loads or fits."""

import argparse
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any
from unittest import mock

import xgboost
from streamlit.testing.v1 import AppTest

from hierrun.app import served
from hierrun.bundle import store
from hierrun.bundle.files import ModelFiles
from hierrun.bundle.sample import train_on_sample
from hierrun.cli.output import show, table
from hierrun.models.workers import Workers

_SCRIPT = Path(__file__).parents[1] / "apps" / "streamlit_app.py"
_CHANGES = 20
# Every bundle is read, and every tree is grown, through these.
_WATCHED = ((store, "read"), (xgboost.Booster, "update"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.form", description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="a bundle; by default, the sample's")
    files = ModelFiles(parser.parse_args().model)
    logging.disable(logging.WARNING)

    def start_anew() -> None:
        served.current = served.Served(files)

    # Imports, and the sample's one training, belong to no step.
    start_anew()
    page = _first_visit()
    start_anew()
    changes = [partial(_change, page, cores) for cores in range(1, _CHANGES + 1)]
    steps: dict[str, list[Callable[[], object]]] = {
        "Training on the sample": [partial(train_on_sample, Workers())],
        "The first visit": [_first_visit],
        f"Changing a field (mean of {_CHANGES})": list(changes),
    }
    costs = {name: _cost(actions) for name, actions in steps.items()}
    training_s = costs["Training on the sample"][0]
    rows = [
        [name, f"{cpu_s * 1000:,.0f}", f"{cpu_s / training_s:.1%}", str(loads), str(rounds)]
        for name, (cpu_s, loads, rounds) in costs.items()
    ]
    show(table(["Step", "CPU ms", "Of training", "Bundles loaded", "Boosting rounds"], rows))


def _first_visit() -> AppTest:
    return _answered(AppTest.from_file(str(_SCRIPT), default_timeout=600).run())


def _change(page: AppTest, cores: int) -> None:
    field = next(each for each in page.text_input if each.label == "Cores")
    _answered(field.set_value(str(cores)).run())


def _answered(page: AppTest) -> AppTest:
    if page.exception or page.error:
        raise SystemExit(f"The form gave no answer: {[*page.exception, *page.error][0].value}")
    return page


def _cost(actions: list[Callable[[], object]]) -> tuple[float, int, int]:
    """The mean CPU seconds of the actions, and their loads and boosting rounds in all."""
    seconds = []
    with _watching() as (loads, rounds):
        for action in actions:
            started = time.process_time()
            action()
            seconds.append(time.process_time() - started)
    return mean(seconds), loads.call_count, rounds.call_count


@contextmanager
def _watching() -> Iterator[list[Any]]:
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))
            )
            for owner, name in _WATCHED
        ]


if __name__ == "__main__":
    main()
