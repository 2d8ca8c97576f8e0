"""What hierrun may cost a submission, and what it keeps of one. docs/limits.md states these."""

# Past these, the job goes in without an estimate.
ESTIMATE_TIMEOUT_S = 30  # Reading the script and the deck, and asking the model.
SERVER_TIMEOUT_S = 5
WRITE_TIMEOUT_S = 5  # For a message or a record, which is then given up.
HOOK_TIMEOUT_S = 2
MAX_HOOK_TIMEOUT_S = 10  # Well within the 30 s after which PBS rejects the job.

# Past these, hierrun looks no further. The scheduler still gets, and says, everything.
SCRIPT_HEAD_BYTES = 4 * 2**20
OUTPUT_HEAD_BYTES = 2**16
HOOK_SCRIPT_HEAD_BYTES = 2**16
HOOK_COMMAND_CHARACTERS = 4096
MAX_RECORDED_CHARACTERS = 1000  # Of each text in a record.
MAX_WARNINGS_SHOWN = 5

# The jobs on which `hierrun retrain` compares two models.
LEAST_JOBS_COMPARED = 10
MAX_JOBS_COMPARED = 5000
