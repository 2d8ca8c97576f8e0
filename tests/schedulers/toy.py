"""A scheduler that hierrun does not ship. test_registry.py copies it into a folder of its own."""

from hierrun.schedulers.scheduler import Format, Readers, Scheduler, ScriptDialect, SubmitCommand


def _readers():
    from hierrun.jobs.reading.records import collect, count
    from hierrun.schedulers.directives import named, word_options

    def job(line):
        _, job_id, user, seconds = line.split()
        return {"job_id": job_id, "user": user, "runtime_s": count(seconds, "the runtime")}

    def request(options, source):
        given = dict(options)
        minutes = count(given.get("minutes", "0"), "-minutes")
        return named(given, queue="lane") | {"requested_walltime_s": 60 * minutes}

    log = Format(
        "toy log", lambda head: head.startswith("DONE "), lambda s: collect(s.lines(), job)
    )
    return Readers(ScriptDialect(word_options, request, "TOY_FOLDER", "TOY_NAME"), [log])


SCHEDULER = Scheduler(
    name="toy",
    title="Toy",
    directive="#TOY",
    submit=SubmitCommand("toysub", r"^ticket (\d+)$", r"-minutes", ("-minutes", "{minutes}")),
    readers=_readers,
    request_lines=lambda request: [f"-minutes {request.walltime_s / 60:.0f}"],
)
