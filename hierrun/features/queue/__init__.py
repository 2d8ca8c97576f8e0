"""Features of the queue, from which waits are predicted."""
