"""A scheduler that hierrun does not ship. test_registry.py copies it into a folder of its own."""

from hierrun.schedulers.scheduler import Format, Readers, Scheduler, ScriptDialect, SubmitCommand


def _dialect():
    from hierrun.jobs.reading.fields import count
    from hierrun.schedulers.directives import named, word_options

    def request(options, source):
        given = dict(options)
        minutes = count(given.get("minutes", "0"), "-minutes")
        return named(given, queue="lane") | {"requested_walltime_s": 60 * minutes}

    return ScriptDialect(word_options, request, "TOY_FOLDER", "TOY_NAME")


def _readers():
    from hierrun.jobs.reading.fields import count
    from hierrun.jobs.reading.records import collect

    def job(line):
        _, job_id, user, seconds = line.split()
        return {"job_id": job_id, "user": user, "runtime_s": count(seconds, "the runtime")}

    log = Format(
        "toy log", lambda head: head.startswith("DONE "), lambda s: collect(s.lines(), job)
    )
    return Readers([log])


SCHEDULER = Scheduler(
    name="toy",
    title="Toy",
    directive="#TOY",
    submit=SubmitCommand("toysub", r"^ticket (\d+)$", r"-minutes", ("-minutes", "{minutes}")),
    dialect=_dialect,
    readers=_readers,
    request_lines=lambda request: [f"-minutes {request.walltime_s / 60:.0f}"],
)
