"""How often the audit calls Malay Indonesian, and how much real Indonesian it catches.

python benchmarks/language_id.py ../shared/data/enms
"""

import sys
from pathlib import Path

from hubmt.corpus.formats.lines import read_lines
from hubmt.scoring.audit import indonesian

HELD_OUT = ["massive/test.ms", "tatoeba/test.ms", "massive/test.id", "tatoeba_id/test.id", "tico19/dev.id"]

if __name__ == "__main__":
    for name in HELD_OUT:
        lines = read_lines(Path(sys.argv[1], name))
        print(f"{name:20}{sum(indonesian('', line) for line in lines) / len(lines):6.1%}")
