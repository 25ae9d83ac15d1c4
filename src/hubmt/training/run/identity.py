"""Refuse to resume a run if anything that makes it that run has changed."""

from hubmt.messages import HubmtError
from hubmt.training.data.mixture import KINDS
from hubmt.training.recipe.settings import Recipe, check_settings
from hubmt.training.run.folder import RunFolder
from hubmt.training.run.records import Identity, RunRecord


def require_same_run(asked: Identity, stored: Identity, folder: RunFolder) -> None:
    differences = {
        "source_lang": f"from the language {stored.source_lang}",
        "target_lang": f"into the language {stored.target_lang}",
        "both_directions": f"with{'' if stored.both_directions else 'out'} --both-directions",
        "train_sha256": "on a different training corpus",
        "valid_sha256": "with a different validation corpus" if stored.valid_sha256 else "without --valid",
        "vocabulary_sha256": "with a vocabulary learned on another corpus",
    }
    for kind, noun in {
        "teacher": "model, or an earlier version of it",
        "source_text": "file",
        "target_text": "file",
        **dict.fromkeys(KINDS, "corpus"),
    }.items():
        key, flag = f"{kind}_sha256", f"--{kind.replace('_', '-')}"
        had = f"with a different {flag} {noun}" if getattr(asked, key) else f"with {flag}"
        differences[key] = had if getattr(stored, key) else f"without {flag}"
    differences["init_from"] = f"started from {stored.init_from or 'scratch'}, not from {asked.init_from}"
    for key, difference in differences.items():
        # What only a run's start needs may be left out when it resumes.
        left_out = key in ("init_from", "vocabulary_sha256") and not getattr(asked, key)
        if getattr(asked, key) != getattr(stored, key) and not left_out:
            raise HubmtError(
                f"{folder.path} holds a run {difference}. Repeat that run's flags to resume it, "
                "or give another --output-dir."
            )


def unedited_recipe(folder: RunFolder, record: RunRecord) -> Recipe:
    """Return the folder's recipe.yaml, if it still says what the run was started with."""
    recipe = folder.read_recipe()
    fixed = check_settings(record.fixed_settings, f"{folder.path / 'run.json'}, fixed_settings")
    for key, value in fixed.items():
        if getattr(recipe, key, value) != value:
            raise HubmtError(
                f"{folder.path / 'recipe.yaml'} has {key} = {getattr(recipe, key)}, but the run was started "
                f"with {value}. Put that back to resume it, or give another --output-dir."
            )
    return recipe
