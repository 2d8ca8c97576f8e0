"""The largest file that is read or written. docs/limits.md states these limits."""

MAX_FILE_BYTES = 2 * 2**30  # Once decompressed.
MAX_ROWS = 15_000_000  # Of one file. In text, every line counts.
MAX_CELLS = 250_000_000  # Rows times columns, since an empty cell takes memory too.
MAX_LINE_BYTES = 16 * 2**20  # A PBS record of a job on 10,000 nodes is under 1 MB.
# Real logs shrink 5 to 50 times. Anything goes below the floor.
MAX_EXPANSION = 300
EXPANSION_FLOOR_BYTES = 32 * 2**20
MAX_ARCHIVE_FILES = 5000  # Thirteen years of PBS, which writes one a day.
# JSON and workbooks become Python objects, which take several times the memory of their text.
MAX_JSON_BYTES = 2**30
MAX_JSON_VALUES = 30_000_000
MAX_WORKBOOK_BYTES = 256 * 2**20  # Once decompressed.
MAX_WORKBOOK_CELLS = 50_000_000  # With the empty ones before a row's last.
MAX_COLUMNS = 2000
MAX_LINES_ABOVE_HEADER = 50
MAX_VALUE_CHARACTERS = 100  # A number, duration, size or date.
MAX_LINES_IN_CELL = 1000
MAX_UNPACKED_BYTES = 2 * 2**30
# Excel's own, for the rows under a header and for one cell.
EXCEL_MAX_ROWS = 1_048_575
EXCEL_MAX_CHARACTERS = 32_767
