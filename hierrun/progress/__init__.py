"""How far a running job has got by its solver's own log, and how long it still needs."""
