"""Numbers from what was known when a job was submitted."""
