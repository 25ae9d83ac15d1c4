import re

import pytest
import torch

from hubmt import HubmtError
from hubmt.training.recipe.settings import Recipe
from hubmt.training.run.hardware import use_cpu
from hubmt.training.run.progress_bar import ProgressBar
from hubmt.training.run.schedule import Progress, Schedule


def scripted_run(validations, **budget):
    """A step takes a second, but the first a minute. Give the clock, the share and the text after each."""
    schedule, progress, shown = Schedule(Recipe(**budget), 100), Progress(), []
    with ProgressBar(schedule, progress) as bar:
        while not schedule.is_over(progress):
            progress.seconds += (seconds := 1 if progress.step else 60)
            progress.step += 1
            bar.show_step(seconds, "")
            shown.append((progress.seconds, bar.n, bar.desc))
            if schedule.validation_is_due(progress):
                progress.validation_seconds = next(validations)
                progress.seconds += progress.validation_seconds
    return shown, progress.seconds


def estimate(text):
    found = re.match(r"(\d+):(\d+) left", text)
    return found and 60 * int(found[1]) + int(found[2])


def test_steps_get_no_estimate_until_a_validation_is_timed_and_then_the_right_one():
    shown, end = scripted_run(iter([30] * 4), max_steps=200, validate_every=50)
    assert [estimate(text) for *_, text in shown[:50]] == [None] * 50
    assert all(
        abs(clock + estimate(text) - end) <= 30 * (step % 50 == 0)
        for step, (clock, _, text) in enumerate(shown[50:-1], 51)
    )


def test_a_long_wait_for_a_validation_gets_an_estimate_that_says_what_it_lacks():
    shown, _ = scripted_run(iter([30]), max_steps=300, validate_every=300)
    assert shown[99][2].startswith("03:20 left plus validation")


def test_minutes_are_counted_down_and_the_bar_never_falls():
    shown, _ = scripted_run(iter([90, 5, 5, 5]), max_minutes=10, validate_every=100)
    assert {clock + estimate(text) for clock, _, text in shown[:-1]} == {600}
    assert (shares := [share for _, share, _ in shown]) == sorted(shares)


def test_processes_do_not_share_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 1)
    assert not use_cpu()
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(HubmtError, match=r"2 processes .* 1 GPU\. .*ACCELERATE_USE_CPU"):
        use_cpu()
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert use_cpu()
