"""Serve a model's demo page, the same one that its Space shows."""

import argparse
import os

from hubmt.cli.options import (
    DEVICE,
    add_shared,
    chosen_model,
    positive_int,
)
from hubmt.messages import HubmtError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=positive_int, metavar="N", help="(default: the first free one from 7860)"
    )
    add_shared(parser, "--model", "--host", "--learn", *DEVICE)


def run(arguments: argparse.Namespace) -> None:
    from hubmt import documents
    from hubmt.demo.app import build_app, launch
    from hubmt.loading import load
    from hubmt.loading.folders import find_model
    from hubmt.publishing.about import gather_about
    from hubmt.serving.teaching import Teaching
    from hubmt.translation.batching import with_one_queue

    teaching = (
        None if arguments.learn is None else Teaching(arguments.host, os.environ.get("HUBMT_API_KEY", ""))
    )
    folder = find_model(chosen_model(arguments))
    translator = load(folder, device=arguments.device, threads=arguments.threads, learn=arguments.learn)
    app = build_app(with_one_queue([translator])[0], documents, gather_about(folder, translator), teaching)
    try:
        launch(app, arguments.host, arguments.port)
    except (OSError, OverflowError) as error:
        raise HubmtError(
            f"the demo cannot listen on {arguments.host}, port {arguments.port or 7860}. "
            "Give another --port, or check --host."
        ) from error
