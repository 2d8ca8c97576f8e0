"""`streamlit run apps/streamlit_app.py`. HIERRUN_MODEL names the bundle; by default, the sample."""

from hierrun.app.navigation import run

run()
