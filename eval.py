"""`hubmt eval` as a script, for `accelerate launch eval.py`."""

import sys

from hubmt.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval", *sys.argv[1:]]))
