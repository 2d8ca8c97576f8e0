"""The limits in hierrun/workflow/limits.py."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.limits.trial import Prepare, Trial
from benchmarks.measuring import HIERRUN
from hierrun.workflow import limits

_BENCHMARK = "s\tmax_rss\tio_out\trule_name\twildcards\tinput_size_mb\n"
_LEVELS = 30


def _train(folder: Path, *more: object) -> list[object]:
    return [*HIERRUN, "workflow", "train", *more, "--out", folder / "model.zip", "--jobs", 1]


def _write_trace(path: Path, tasks: int, numbers: int, texts: int = 0, processes: int = 1) -> Path:
    """A raw Nextflow trace in which runtime and memory follow the first input."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    random = np.random.default_rng(0)
    sizes = random.integers(1000, 10**6, (max(numbers, 1), tasks))
    need = sizes[0] * random.lognormal(0, 0.1, tasks)
    columns = {
        "hash": np.char.add(path.stem, np.arange(tasks).astype(str)),
        "process": np.char.add("STEP", (np.arange(tasks) % processes).astype(str)),
        "exit": np.zeros(tasks, int),
        "realtime": (need * 10).astype(int),
        "peak_rss": (need * 10_000).astype(int),
        "write_bytes": np.full(tasks, 4096),
        **{f"size{n}": sizes[n] for n in range(numbers)},
        **{
            f"kind{n}": np.char.add("k", random.integers(_LEVELS, size=tasks).astype(str))
            for n in range(texts)
        },
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def _trace(tasks: int, numbers: int, texts: int = 0, processes: int = 1) -> Prepare:
    return lambda folder: _train(
        folder, _write_trace(folder / "trace.txt", tasks, numbers, texts, processes)
    )


def _longest_history(folder: Path) -> list[object]:
    inputs = limits.MAX_INPUT_VALUES // limits.MAX_TASKS
    trace = _write_trace(folder / "trace.txt", limits.MAX_TASKS, inputs)
    return [*HIERRUN, "workflow", "predict", trace, "--out", folder / "rows.csv", "--jobs", 1]


def _two_long_traces(folder: Path) -> list[object]:
    tasks = limits.MAX_TASKS // 2 + 1
    return _train(folder, *(_write_trace(folder / f"{run}.txt", tasks, 0) for run in "ab"))


def _widest_trace(folder: Path) -> list[object]:
    trace = _write_trace(folder / "trace.txt", 100, limits.MAX_COLUMNS - 6)
    return _train(folder, trace, "--inputs", "size0")


def _benchmarks(files: int, *, empty: bool = False) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        (folder / "runs").mkdir()
        for n in range(files):
            row = f"{n}\t{n}\t1\tsolve\t{{'mesh': 'm{n}'}}\t{{'m{n}.inp': {n / 100}}}\n"
            (folder / "runs" / f"m{n}.tsv").write_text("" if empty else _BENCHMARK + row)
        return _train(folder, folder / "runs")

    return prepare


def _file(text: Callable[[], str]) -> Prepare:
    def prepare(folder: Path) -> list[object]:
        (folder / "tasks.tsv").write_text(text())
        return _train(folder, folder / "tasks.tsv")

    return prepare


def _task(process: str, runtime_s: float) -> Prepare:
    return _file(lambda: f"process\truntime_s\n{process}\t{runtime_s}\n")


def _dictionary(characters: int) -> Prepare:
    entries = characters // len("1:1,")
    return _file(lambda: f"{_BENCHMARK}1\t1\t1\tsolve\t{{}}\t{{{'1:1,' * (entries - 1)}  }}\n")


def _long_log(folder: Path) -> list[object]:
    (folder / ".command.log").write_bytes(b"#TRACE step=1\n" * limits.MAX_LOG_BYTES)
    (folder / "trace.txt").write_text(f"process\texit\trealtime\tworkdir\nsolve\t0\t9\t{folder}\n")
    return _train(folder, folder / "trace.txt")


_TEXTS = limits.MAX_TEXT_VALUES // _LEVELS
_NAME, _DICTIONARY = "p" * limits.MAX_NAME_CHARACTERS, limits.MAX_DICTIONARY_CHARACTERS
_CASES: list[tuple[str, str, Prepare, str]] = [
    ("MAX_TASKS", "predict, at MAX_INPUT_VALUES too", _longest_history, ""),
    ("MAX_TASKS", "one row more in a file", _trace(limits.MAX_TASKS + 1, 0), "rows, the limit"),
    ("MAX_TASKS", "two more in two files", _two_long_traces, "tasks, the limit"),
    ("MAX_INPUT_VALUES", "500 more", _trace(limits.MAX_INPUT_VALUES // 500 + 1, 500), "values"),
    ("MAX_FILES", "at the limit", _benchmarks(limits.MAX_FILES), ""),
    ("MAX_FILES", "one more", _benchmarks(limits.MAX_FILES + 1, empty=True), "files to search"),
    ("MAX_COLUMNS", "at the limit", _widest_trace, ""),
    ("MAX_COLUMNS", "one more", _trace(100, limits.MAX_COLUMNS - 5), "columns, the limit"),
    ("MAX_NAME_CHARACTERS", "at the limit, and MAX_NUMBER", _task(_NAME, limits.MAX_NUMBER), ""),
    ("MAX_NAME_CHARACTERS", "one more", _task(_NAME + "p", 1), "process name is over"),
    ("MAX_NUMBER", "twice as much", _task("solve", 2 * limits.MAX_NUMBER), "the limit is"),
    ("MAX_LOG_BYTES", "14 times as long, and cut", _long_log, ""),
    ("MAX_DICTIONARY_CHARACTERS", "at the limit", _dictionary(_DICTIONARY), ""),
    ("MAX_DICTIONARY_CHARACTERS", "longer, and not used", _dictionary(_DICTIONARY + 4), ""),
    (
        "MAX_PROCESSES",
        "at the limit, with two models each",
        _trace(20 * limits.MAX_PROCESSES, 1, processes=limits.MAX_PROCESSES),
        "",
    ),
    ("MAX_PROCESSES", "one more", _trace(5000, 1, 0, limits.MAX_PROCESSES + 1), "the limit is"),
    (
        "MAX_FITTED_TASKS",
        "one more, at MAX_INPUTS and MAX_TEXT_VALUES",
        _trace(limits.MAX_FITTED_TASKS + 1, limits.MAX_INPUTS - _TEXTS, _TEXTS),
        "",
    ),
    ("MAX_INPUTS", "one more", _trace(100, limits.MAX_INPUTS + 1), "inputs, and the limit"),
    ("MAX_TEXT_VALUES", "30 more", _trace(1000, 1, _TEXTS + 1), "text inputs, and the limit"),
]
TRIALS = [Trial(f"workflow.{limit}", case, make, words) for limit, case, make, words in _CASES]
