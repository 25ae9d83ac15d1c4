"""Publish a model on the Hugging Face Hub, and its demo as a Space."""

import argparse

from hubmt.cli.options import (
    add_shared,
    keywords,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub id or en-de")
    add("repo_id", metavar="REPO_ID", help="where it goes, as owner/name")
    add("--space", metavar="REPO_ID", help="also publish the demo there")
    add("--static-space", metavar="REPO_ID", help="also publish a free page there, which translates offline")
    add("--private", action="store_true", help="for the model and its Spaces")
    add("--license", metavar="ID", help="for the card, such as cc-by-4.0 (default: none is stated)")
    add_shared(parser, "--example")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.publishing.push import push

    print(*push(**keywords(arguments)), sep="\n")
