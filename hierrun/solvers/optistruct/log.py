"""OptiStruct's .out file."""

from hierrun.solvers.logs import Outcome, last, last_number, seconds, timestamp


def read_logs(logs: dict[str, str]) -> Outcome:
    text = logs.get(".out", "")
    elapsed = seconds(last(r"\n *ELAPSED TIME +([\d:]+)", text))
    failed = "PROGRAM STOPPED" in text or "A fatal error has" in text
    threads = last_number(r"Number of (?:CPU processors|[Tt]hreads[ \w]{0,20}) *: *(\d+)", text)
    processes = last_number(r"Number of MPI [Pp]rocesses *: *(\d+)", text)
    return Outcome(
        state="failed" if failed else None if elapsed is None else "completed",
        runtime_s=elapsed,
        cpus=threads and threads * (processes or 1),
        memory_bytes=last_number(r"MAXIMUM MEMORY USED +(\d+) MB", text, 2**20),
        started=timestamp(last(r"EXECUTION STARTED +(.*)", text)),
    )
