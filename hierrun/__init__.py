"""Predict how long a solver job will wait and run, from a site's own history."""
