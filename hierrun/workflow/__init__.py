"""Runtime, memory and disk for the tasks of a workflow (Shealy, Feltus and Smith, 2021)."""
