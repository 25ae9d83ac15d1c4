"""Train once for each value of some recipe keys, and choose among the runs on validation."""

import argparse
import json
from dataclasses import asdict

from hubmt.cli import train
from hubmt.cli.options import (
    add_shared,
    parse_setting,
    positive_int,
)
from hubmt.files import output_folder, will_write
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
    settings = dict(map(parse_setting, arguments.set))
    limits = {key: getattr(arguments, key) for key in train.RECIPE_FLAGS}
    flags = limits | {"sample_pairs": arguments.pairs}
    given = {key for key in flags if flags[key] is not None} | settings.keys()
    if clash := grid.keys() & given:
        raise HubmtError(f"{min(clash)} is both varied and set. Leave one of the two out.")

    from hubmt.corpus.multilingual import Reader
    from hubmt.publishing.card import require_readable_card, update_card
    from hubmt.training.data.mixture import KINDS
    from hubmt.training.recipe.settings import gather_settings
    from hubmt.training.run.request import Request
    from hubmt.training.sweep.report import sweep_text
    from hubmt.training.sweep.trials import PLOT, REPORT, WINNER, run_sweep

    folder = output_folder(arguments.output_dir)
    for trial in folder.glob("*=*/"):
        require_readable_card(trial)
    with will_write("the sweep", folder / REPORT, folder / PLOT, folder / WINNER):
        request = Request(
            train=arguments.train or [],
            valid=arguments.valid or [],
            settings=gather_settings(arguments.recipe, settings, **limits),
            reader=Reader.of(
                arguments.source_lang,
                arguments.target_lang,
                source_column=arguments.source_column,
                target_column=arguments.target_column,
                encoding=arguments.encoding,
                both_directions=arguments.both_directions,
            ),
            init_from=arguments.init_from,
            vocabulary_from=arguments.vocabulary_from,
            others={kind: paths for kind in KINDS if (paths := getattr(arguments, kind))},
        )
        report = run_sweep(request, grid, arguments.pairs, folder, update_card)
    if is_main_process():
        print(json.dumps(asdict(report)) if arguments.json else sweep_text(report, folder))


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
