"""All that hierrun knows of schedulers: a folder for each."""
