"""How much of a log and of a folder is read. docs/limits.md states each limit."""

# Nothing is refused. Between a log's start and its end, only some samples are read.
LOG_HEAD_BYTES = 256 * 2**10
LOG_TAIL_BYTES = 2**20
LOG_SAMPLES_BYTES = 2**20
MAX_LOGS_OF_FOLDER = 50
