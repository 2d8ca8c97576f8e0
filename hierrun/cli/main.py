"""The `hierrun` command, and the one place where errors become messages and exit statuses."""

import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from hierrun.errors import InputError

# Each is a module of this package, with a `command` in it.
_COMMANDS = (
    *("predict", "score", "plan", "watch", "app", "submit"),
    *("ingest", "deck", "train", "info"),
    *("eval", "backtest", "savings", "encodings", "waits"),
    *("serve", "hook", "revise", "scorecard", "retrain"),
    *("workflow", "traffic"),
)
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"hierrun.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hierrun")
def cli() -> None:
    """Predict how long a solver job will wait and run, and what to request for it."""


def main(args: Sequence[str] | None = None) -> NoReturn:
    if args is None:
        _start_quickly(sys.argv[1:2])
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Cron and old login shells often have an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = cli.main(args, prog_name="hierrun", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except InputError as error:
        _stop(f"Error: {error}", 2)
    except (click.Abort, KeyboardInterrupt):
        _stop("Interrupted.", _INTERRUPTED)
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Keep Python from flushing into the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _stop(f"Error: {place}{error.strerror or error}.", 1)
    except MemoryError:
        _stop("Error: out of memory. Use a shorter history, or a larger machine.", 1)
    sys.exit(status if isinstance(status, int) else 0)


def _start_quickly(command: list[str]) -> None:
    """Tune a process that runs nothing but hierrun."""
    # Imports make many objects and no garbage. Searching them would be a fifth of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if command == ["predict"]:  # Not for `submit`, whose job inherits the environment.
        # NumPy would start a thread for each core, and pydantic search every installed package.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)
