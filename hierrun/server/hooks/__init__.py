"""The scheduler hooks, as files to install. They run on every submission, so they stay light."""
