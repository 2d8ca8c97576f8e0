"""`hierrun encodings`: ways of turning text into numbers, compared."""
