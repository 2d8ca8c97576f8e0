"""A saved model or a table past these limits is refused. docs/limits.md states them."""

MAX_UNPACKED_BYTES = 2 * 2**30
# Excel's own, for the rows under a header and for one cell.
EXCEL_MAX_ROWS = 1_048_575
EXCEL_MAX_CHARACTERS = 32_767
