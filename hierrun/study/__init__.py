"""Plan a study of many variants: when it is all done, and what it takes in cores and tokens."""
