"""The script that `hierrun app` hands to Streamlit."""

from hierrun.app.navigation import run

run()
