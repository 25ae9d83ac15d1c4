"""`hubmt train` as a script, for `accelerate launch train.py`."""

import sys

from hubmt.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
