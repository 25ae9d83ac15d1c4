"""Convert a Transformer for CTranslate2, which is faster, or into a web page that translates offline."""

import argparse

from hubmt.cli.options import keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model folder, a Hub id or en-de")
    add("--format", required=True, choices=["ctranslate2", "web"], help="what to convert it for")
    add("--quantization", choices=["fp32", "int8"], help="int8 is faster (default: fp32; web is always int8)")
    add("--output-dir", required=True, metavar="DIR", help="the new folder, for --model or for a web server")


def run(arguments: argparse.Namespace) -> None:
    from hubmt.publishing.export import export

    print(export(**keywords(arguments)))
