"""Files that hierrun writes: whole or not at all, and never as pickles."""
