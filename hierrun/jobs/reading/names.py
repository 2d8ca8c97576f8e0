"""What people and programs call the job table's columns and states."""

from hierrun.files.tables.headings import squeezed
from hierrun.jobs.table import COLUMNS, STATES

# Without case, accents, blanks, punctuation or unit. Where a table has two, the earlier wins.
_NAMES = {
    "job_id": "jobid jobnumber jobno jobnr jobuniqueid jobidraw runid id idjob job run",
    "cluster": "clustername",
    "user": "username owner jobowner analyst engineer submitter submittedby userid uid utente "
    "benutzer utilisateur usuario",
    "group": "groupname groupid gid department team gruppo gruppe",
    "account": "accountname accountid project projectid projectname progetto projekt projet",
    "queue": "queuename partition partitionname partitionid qname coda",
    "name": "jobname runname casename case modelname model title nome nom",
    "solver": "solvername solutore solveur",
    "application": "software app applicationname program",
    "state": "jobstate status jobstatus outcome result stato etat estado",
    "submit_time": "submit submitted submittedat submittedon submitdate submissiontime "
    "submissiondate submission datesubmitted timesubmit ctime queuedat created createdat date "
    "datum data",
    "eligible_time": "eligible eligibleat timeeligible etime",
    "start_time": "start started startedat startdate timestart begin begintime inizio beginn debut",
    "end_time": "end ended endedat enddate timeend finish finished finishedat finishtime "
    "completedat completiontime stop fine ende fin",
    "runtime_s": "runtime elapsed elapsedtime duration actualruntime usedwalltime walltimeused "
    "resourcesusedwalltime executiontime exectime solvetime solutiontime runduration "
    "wallclockused usedwallclock totalruntime totalelapsedtime timeelapsed timetaken "
    "laufzeit rechenzeit dauer durata duree duracion",
    "wait_s": "wait waittime waitingtime queuewait queuewaittime queuetime attesa wartezeit",
    "requested_walltime_s": "requestedwalltime walltimerequested walltimerequest reqwalltime "
    "walltimereq walltimelimit resourcelistwalltime timelimit requestedtime reqtime timereq "
    "requestedwallclock timerequested wallclockreq wallclocklimit requestedruntime "
    "maxruntime maxwalltime limit",
    "nodes": "computenodes nnodes numnodes nodecount nodenum numberofnodes nodect allocnodes "
    "nodesreq reqnodes requestednodes hosts nodi knoten",
    "cpus": "ncpus ncpu cores ncores numcpus numcores cpucount corecount cpunum cpucores "
    "numberofcpus numberofcores processors nprocs procs slots alloccpus reqcpus requestedcpus "
    "requestedcores processorsreq cpu core kerne",
    "requested_memory_bytes": "requestedmemory memoryrequested memoryrequest requestedmem reqmem "
    "reqmemory memreq reqmemtotal memlimit memorylimit memory mem ram memoria speicher",
    "used_memory_bytes": "usedmemory memoryused usedmem memused maxrss peakmemory peakmem "
    "maxmemory maxmem memorypeak memoryusage ramused usedram peakram",
    "workdir": "workingdirectory workingdir workdirectory cwd directory folder",
    "command": "commandline cmd submitline",
    "deck": "inputdeck inputfile deckfile deckpath",
    "licence": "license licences licenses",
    "licence_tokens": "licensetokens tokens",
    "used_disk_bytes": "useddisk diskused usedscratch scratchused peakdisk maxdisk diskusage",
}
# The time used, unless the table has a runtime too.
WALLTIME = ("walltime", "wallclock", "wallclocktime", "wall")
# Words around the name of what is counted.
_BEFORE = "total totalnumberof numberof number noof no nrof nr numof num nbof nb n anzahl numerodi"
_AFTER = "total count anzahl"
# These say nothing more of a job's resources, but would turn a deck's setting into an outcome.
OF_RESOURCES = ("used", "requested", "req", "allocated", "alloc")

_STATE_WORDS = {
    "queued": "pending pend waiting submitted q qw",
    "held": "hold onhold h hqw",
    "running": "run active started inprogress",
    "completed": "complete done finished success successful succeeded ok pass passed completato "
    "fertig termine",
    "failed": "fail failure error exit exited crashed fatal fallito errore fehler",
    "timeout": "timedout timelimit walltimeexceeded walltime",
    "out_of_memory": "memorylimit memoryexceeded",
    "cancelled": "canceled killed deleted aborted terminated annullato abgebrochen",
    "node_failure": "",
}


# Each name's column and rank.
ALIASES = {
    name: (column, rank)
    for column in COLUMNS
    for rank, name in enumerate([squeezed(column), *_NAMES.get(column, "").split()])
}
STATE_CALLED = {
    word: state for state in STATES for word in (squeezed(state), *_STATE_WORDS[state].split())
}


def column_called(name: str) -> str | None:
    if squeezed(name) in WALLTIME:
        return "requested_walltime_s"
    return ALIASES.get(squeezed(name), (None, 0))[0]


def bare_nouns(name: str, more_words: tuple[str, ...] = ()) -> list[str]:
    """What a squeezed heading may count: `elements` for `noofelements` and `elementcount`."""
    before, after = (("", *words.split(), *more_words) for words in (_BEFORE, _AFTER))
    stems = [name.removeprefix(word) for word in before if name.startswith(word)]
    nouns = [stem.removesuffix(word) for stem in stems for word in after if stem.endswith(word)]
    plurals = [f"{stem.removesuffix('count')}s" for stem in stems if stem.endswith("count")]
    # `Total CPU` and `CPU used` are times.
    return [noun for noun in (*nouns, *plurals) if noun != "cpu"]
