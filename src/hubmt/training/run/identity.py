"""What makes a run the run that it is. A resumed run is refused if any of it has changed."""

import os
from pathlib import Path
from typing import Any

from hubmt.messages import HubmtError
from hubmt.training.data.mixture import KINDS
from hubmt.training.recipe.defaults import FREE_KEYS
from hubmt.training.recipe.settings import Recipe, Settings, check_settings
from hubmt.training.run.folder import RunFolder


def public_name(location: str | os.PathLike[str]) -> str:
    """A name for records that get published: the last part of a path, so no local folders show."""
    if str(location).startswith("hf:"):
        return str(location)
    return Path(os.path.abspath(location)).name  # noqa: PTH100 (`resolve` would follow links)


def same_run(asked: dict[str, Any], folder: RunFolder) -> dict[str, Any]:
    """The stored record, if it describes the run that was asked for."""
    stored = folder.read_record()
    for name in ("vocabulary", *KINDS):
        stored.setdefault(f"{name}_sha256", None)
    # What only a run's start needs may be left out when it resumes.
    asked = asked | {key: asked[key] or stored[key] for key in ("init_from", "vocabulary_sha256")}
    differences = {
        "source_lang": f"from the language {stored['source_lang']}",
        "target_lang": f"into the language {stored['target_lang']}",
        "train_sha256": "on a different training corpus",
        "valid_sha256": "with a different validation corpus" if stored["valid_sha256"] else "without --valid",
        "vocabulary_sha256": "with a vocabulary learned on another corpus",
        **{f"{kind}_sha256": other_pairs(kind, stored, asked) for kind in KINDS},
        "init_from": f"started from {stored['init_from'] or 'scratch'}, not from {asked['init_from']}",
    }
    for key, difference in differences.items():
        if asked[key] != stored[key]:
            raise HubmtError(
                f"{folder.path} holds a run {difference}. Repeat that run's flags to resume it, "
                "or give another --output-dir."
            )
    return stored


def other_pairs(kind: str, stored: dict[str, Any], asked: dict[str, Any]) -> str:
    flag, key = f"--{kind.replace('_', '-')}", f"{kind}_sha256"
    if not stored[key]:
        return f"without {flag}"
    return f"with a different {flag} corpus" if asked[key] else f"with {flag}"


def fixed_settings(recipe: Recipe) -> Settings:
    return {key: value for key, value in recipe.applicable().items() if key not in FREE_KEYS}


def unedited_recipe(folder: RunFolder, record: dict[str, Any]) -> Recipe:
    """The folder's recipe.yaml, if it still says what the run was started with."""
    recipe = folder.read_recipe()
    fixed = check_settings(record["fixed_settings"], f"{folder.path / 'run.json'}, fixed_settings")
    for key, value in fixed.items():
        if getattr(recipe, key, value) != value:
            raise HubmtError(
                f"{folder.path / 'recipe.yaml'} has {key} = {getattr(recipe, key)}, but the run was started "
                f"with {value}. Put that back to resume it, or give another --output-dir."
            )
    return recipe
