"""How long hierrun may hold up a submission. docs/admin.md states each limit."""

ESTIMATE_TIMEOUT_S = 30  # Reading the script and the deck, and asking the model.
SERVER_TIMEOUT_S = 5
HOOK_TIMEOUT_S = 2
# Past these, hierrun looks no further. The scheduler still gets, and says, everything.
SCRIPT_HEAD_BYTES = 4 * 2**20
OUTPUT_HEAD_BYTES = 2**16
MAX_RECORDED_CHARACTERS = 1000  # Of each text in a record.
