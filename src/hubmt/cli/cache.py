"""Show or clear the cache, which holds a copy of each corpus, glossary and memory that was read."""

import argparse
import shutil


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete it all; no other command may be running")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.corpus.cache import cache_entries, cache_folder

    entries = cache_entries()
    megabytes = sum(file.stat().st_size for entry in entries for file in entry.glob("*")) / 1e6
    if arguments.clear:
        for entry in entries:
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
    print(f"{'Deleted ' if arguments.clear else ''}{megabytes:,.1f} MB in {cache_folder()}")
