"""docs/reference.md names everything that the code offers, and nothing else."""

import argparse
import dataclasses
import inspect
import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
import yaml

import hubmt
from hubmt.api import request_of
from hubmt.cli import build_parser
from hubmt.corpus.prepare.options import FILTER_SETS, Rules
from hubmt.families import Family
from hubmt.scoring.task import Task
from hubmt.training.recipe.settings import Recipe

PAGE = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
[COMMANDS] = [action.choices for action in build_parser()._actions if isinstance(action.choices, dict)]
# The keys inside these are data: reasons, file names, or settings that other tables explain.
OPEN_OBJECTS = {"dropped", "digests", "rules", "reasons", "settings"}


def sections(text, level):
    parts = re.split(rf"^{level} (.+)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(text):
    """The cells of every table's body."""
    bodies = re.findall(r"^\|---.*\n((?:\|.*\n)+)", text, flags=re.MULTILINE)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in "".join(bodies).splitlines()]


def names(text):
    return re.findall(r"`([^`]+)`", text)


def value(cell):
    return None if cell in ("", "none") else yaml.safe_load(cell.strip("`").replace(",", ""))


CHAPTERS = sections(PAGE, "##")


def documented_flags(command):
    """Each flag's meaning. A row's commands are in its third column, or else in its heading."""
    return {
        flag.split()[0]: meaning
        for heading, text in sections(CHAPTERS["Commands"], "###").items()
        for flags, meaning, *commands in rows(text)
        if command in names(commands[0] if commands else heading)
        for flag in names(flags)
    }


def test_the_commands_are_the_parsers():
    headings = " ".join(sections(CHAPTERS["Commands"], "###"))
    assert set(names(headings)) == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_flags_choices_and_numeric_defaults_are_the_parsers(command):
    actions = {
        action.option_strings[-1] if action.option_strings else action.metavar: action
        for action in COMMANDS[command]._actions
        if action.dest != "help" and action.help != argparse.SUPPRESS
    }
    documented = documented_flags(command)
    assert documented.keys() == actions.keys()
    for flag, action in actions.items():
        assert set(action.choices or ()) <= set(names(documented[flag])), flag
        if type(action.default) is int:
            assert re.search(rf"Default: {action.default}\b", documented[flag]), flag


def test_the_recipe_keys_choices_and_fixed_defaults_are_the_recipes():
    documented = {key: rest for keys, *rest in rows(CHAPTERS["Recipe keys"]) for key in names(keys)}
    assert documented.keys() == {"size", *(field.name for field in dataclasses.fields(Recipe))}
    for field in dataclasses.fields(Recipe):
        default, meaning = documented[field.name]
        if default != "*picked*":
            actual = getattr(Recipe(), field.name)
            assert value(default) == (None if actual == [] else actual), field.name
        if get_origin(field.type) is Literal:
            assert set(get_args(field.type)) <= set(names(default + meaning)), field.name


def test_the_filter_rules_and_their_values_are_prepares():
    table = {names(key)[0]: cells for key, *cells in rows(CHAPTERS["Filter rules"])}
    assert table.keys() == {field.name for field in dataclasses.fields(Rules)}
    for column, name in enumerate(("default", "subtitles")):
        given = {key: value(cells[column]) for key, cells in table.items() if cells[column]}
        assert Rules(**given) == FILTER_SETS[name]


def test_the_python_functions_are_the_packages():
    assert set(re.findall(r"`hubmt\.(\w+)", CHAPTERS["Python"])) == set(hubmt.__all__)


def test_a_call_that_is_written_out_has_the_functions_parameters_and_defaults():
    objects = {"hubmt": hubmt, "translator": hubmt.load()}
    for call, _ in rows(CHAPTERS["Python"]):
        owner, name, parameters = re.fullmatch(r"`(\w+)\.(\w+)(\(.*\))`", call).groups()
        if "..." not in parameters:
            actual = inspect.signature(getattr(objects[owner], name)).parameters.values()
            bare = inspect.Signature([one.replace(annotation=one.empty) for one in actual])
            assert parameters == str(bare).replace("'", '"')


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"translate"}))
def test_a_function_takes_its_commands_flags(command):
    function = getattr(hubmt, {"eval": "evaluate", "demo": "launch_demo"}.get(command, command))
    passed_on = {"eval": [Task], "compare": [Task], "sweep": [request_of]}.get(command, [])
    taken = {name for one in (function, *passed_on) for name in inspect.signature(one).parameters}
    renamed = {"set": "settings", "baseline": "models"}
    flags = {renamed.get(action.dest, action.dest) for action in COMMANDS[command]._actions}
    assert taken - {"options", "flags", "background"} == flags - {"help", "json"}


def keys_in(data):
    if isinstance(data, list):
        return set().union(*map(keys_in, data))
    if isinstance(data, dict):
        return data.keys() | keys_in([inner for key, inner in data.items() if key not in OPEN_OBJECTS])
    return set()


def documented_keys(heading):
    table = rows(sections(CHAPTERS["JSON"], "###")[f"`{heading}`"])
    return {name for cells in table for name in names(" ".join(cells))}


def test_the_json_keys_of_prepare_are_those_printed(cli, root, tmp_path):
    flags = "--source-lang", "en", "--target-lang", "de", "--output-dir", tmp_path, "--json"
    report = json.loads(cli("prepare", root / "examples/cooking.csv", *flags).out)
    assert documented_keys("prepare --json") == keys_in(report)


@pytest.mark.parametrize("line", ["eval --audit", "compare en-de en-de"])
def test_the_json_keys_of_scores_are_those_printed(cli, toy, tmp_path, line):
    # The audit marks the second reference.
    test = toy.write(
        tmp_path / "test", ["A dog runs.", "A cat sleeps."], ["Ein Hund rennt.", "- Eine Katze."]
    )
    report = json.loads(cli(*line.split(), "--test", test, "--glossary", test, "--json").out)
    assert documented_keys(f"{line.split()[0]} --json") == keys_in(report)


def test_the_json_keys_of_localize_are_those_printed(cli, tmp_path):
    (tmp_path / "en.json").write_text('{"date": "dd/MM/yyyy"}')
    report = json.loads(cli("localize", tmp_path, "--target-lang", "de", "--json").out)
    assert documented_keys("localize --json") == keys_in(report)


def test_the_json_keys_of_a_sweep_and_its_log_are_those_written(cli, train_flags, tmp_path):
    flags = "--vary", "dropout=0,0.1", "--max-steps", 1, "--set", "best_by=free_loss", "--json"
    report = json.loads(cli("sweep", *train_flags, "--output-dir", tmp_path, *flags).out)
    assert documented_keys("sweep --json") == keys_in(report)
    log = (tmp_path / report["best"] / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    assert documented_keys("metrics.jsonl") == {key for line in log for key in json.loads(line)}


def test_the_guide_to_architectures_has_the_methods_of_a_family_and_names_in_their_own_files(root):
    steps, families = (root / "docs/architectures.md").read_text(encoding="utf-8").split("| job | methods |")
    methods = {name for name, one in vars(Family).items() if callable(one) and not name.startswith("_")}
    assert set(re.findall(r"`(\w+)`", families)) == methods
    for name, file in re.findall(r"`(\w+)` in\s+`([\w/]+\.py)`", steps):
        [path] = filter(Path.exists, (root / file, root / "src/hubmt" / file))
        assert re.search(rf"^{name}\b", path.read_text(encoding="utf-8"), re.MULTILINE), (name, file)
