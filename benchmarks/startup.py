"""What a short command costs, against importing xgboost and pandas: `python -m benchmarks.startup`.

The bundle is trained on --history, or on the sample. Its server stays on loopback.
"""

import compileall
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

import hierrun
from benchmarks.measuring import HIERRUN, Cost, run, serving
from hierrun import samples
from hierrun.cli import options
from hierrun.cli.output import show
from hierrun.display import Table

_BASELINE = "import xgboost, pandas"
_MOST_RATIOS = {"--model": 0.6, "--server": 0.2}
_SCRIPT = "#!/bin/bash\n#SBATCH --time=2:00:00\n#SBATCH --ntasks=16\nnastran plate.bdf\n"


def _costs(commands: Mapping[str, Sequence[object]], repeats: int) -> dict[str, Cost]:
    """Each command's cheapest run. They take turns, so that all meet the same noise."""
    rounds = [{name: run(*each) for name, each in commands.items()} for _ in range(repeats)]
    return {name: min((each[name] for each in rounds), key=lambda c: c.cpu_s) for name in commands}


@click.command(cls=options.ManyHistories)
@options.history
@click.option("--model", type=options.EXISTING_PATH, help="A bundle to ask, in place of training.")
@click.option("--user", default="1", show_default=True, help="Who asks: a user of the history.")
@options.count("--repeats", 7, None, "Runs of each command.")
def main(history: tuple[Path, ...], model: Path | None, user: str, repeats: int) -> None:
    # pip has compiled the libraries, and compiles hierrun too unless it runs from a checkout.
    compileall.compile_dir(Path(hierrun.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        bundle, script = model or Path(folder, "site.hierrun"), Path(folder, "job.sh")
        if not model:
            run(*HIERRUN, "train", *history or [samples.HISTORY], "--out", bundle)
        script.write_text(_SCRIPT)
        shutil.copy(samples.HISTORY.with_name("decks") / "plate.bdf", folder)
        jobs = {"--set": ("--set", "cpus=16", "--set", "walltime=2h"), "SCRIPT": (script,)}
        commands: dict[str, Sequence[object]] = {
            _BASELINE: (sys.executable, "-c", _BASELINE),
            "hierrun --help": (*HIERRUN, "--help"),
        }
        most = {}
        with serving(bundle) as port:
            for flag, source in (("--model", bundle), ("--server", f"http://127.0.0.1:{port}")):
                for given, job in jobs.items():
                    name = f"hierrun predict {flag} {given}"
                    commands[name] = (*HIERRUN, "predict", *job, flag, source, "--user", user)
                    most[name] = str(_MOST_RATIOS[flag])
            costs = _costs(commands, repeats)
    rows = [
        [
            name,
            f"{cost.cpu_s:.2f}",
            f"{cost.cpu_s / costs[_BASELINE].cpu_s:.2f}",
            most.get(name, ""),
            f"{1024 * cost.peak_gb:.0f}",
        ]
        for name, cost in costs.items()
    ]
    show(Table(["Command", "CPU s", "Ratio", "At most", "Peak MB"], rows))


if __name__ == "__main__":
    main()
