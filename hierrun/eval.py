"""`python -m hierrun.eval`, the same as `hierrun eval`."""

import sys

from hierrun.cli.main import main

if __name__ == "__main__":
    main(["eval", *sys.argv[1:]])
