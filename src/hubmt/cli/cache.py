"""Show or clear the cache, which holds a copy of each corpus, glossary and memory that was read."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete it all; no other command may be running")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.caching import cache

    found = cache(clear=arguments.clear)
    print(f"{'Deleted ' if arguments.clear else ''}{found['megabytes']:,.1f} MB in {found['folder']}")
