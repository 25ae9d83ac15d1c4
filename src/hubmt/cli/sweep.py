"""Train once for each value of some recipe keys, and choose among the runs on validation."""

import argparse
import json

from hubmt.cli import train
from hubmt.cli.options import (
    add_shared,
    keywords,
    parse_setting,
    positive_int,
)
from hubmt.files import user_path
from hubmt.messages import HubmtError, is_main_process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--vary",
        required=True,
        action="append",
        metavar="KEY=A,B,...",
        help="a recipe key and its values; repeat it to try every combination",
    )
    add("--pairs", type=positive_int, metavar="N", help="train each run on a sample of this many pairs")
    train.add_run_arguments(parser, "it gets a model folder for each run, the table, the plot and best.yaml")
    add_shared(parser, "--json")


def run(arguments: argparse.Namespace) -> None:
    grid = parse_grid(arguments.vary)

    from hubmt.api import sweep
    from hubmt.training.sweep.report import sweep_text

    report = sweep(vary=grid, **keywords(arguments, "vary", "json"))
    if is_main_process():
        print(json.dumps(report) if arguments.json else sweep_text(report, user_path(arguments.output_dir)))


def parse_grid(texts: list[str]) -> dict[str, list[str | None]]:
    grid: dict[str, list[str | None]] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if key in grid or not values.strip(" ,"):
            raise HubmtError(f"--vary {text}: give each key once, with its values, as in dropout=0.1,0.3.")
        if any(value.startswith("00") for value in values.split(",")):
            raise HubmtError(f"--vary {text}: a comma starts the next value. Write 50,000 as 50000.")
        grid[key] = [parse_setting(f"{key}={value}")[1] for value in values.split(",") if value.strip()]
    return grid
