"""What every reader of jobs is given, and what it reports."""
