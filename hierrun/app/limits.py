"""What a visitor may ask of the app. docs/limits.md states these."""

MAX_UPLOAD_MB = 500
# The files of one deck, once its archives are unpacked.
MAX_DECK_FILES = 20_000
MAX_FIELD_CHARACTERS = 200

# Past these, a page shows less. It refuses nothing.
MAX_ROWS_SHOWN = 1000
MAX_WARNINGS_SHOWN = 20
