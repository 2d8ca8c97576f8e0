"""The command line: a module per command. Each imports heavy libraries only when it runs."""
