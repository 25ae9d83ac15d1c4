"""Convert a Transformer for CTranslate2, which translates faster and needs no torch."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub id or en-de")
    add("--format", required=True, choices=["ctranslate2"], help="the engine to convert for")
    add("--quantization", choices=["fp32", "int8"], default="fp32", help="int8 is faster (default: fp32)")
    add("--output-dir", required=True, metavar="DIR", help="the new folder, for use as --model")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.files import output_folder
    from hubmt.loading.folders import find_model
    from hubmt.publishing.export import export

    folder = output_folder(arguments.output_dir)
    export(find_model(arguments.model), folder, arguments.quantization.replace("fp", "float"))
    print(folder)
