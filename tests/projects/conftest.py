import pytest
from project_samples import in_capitals

import hubmt


@pytest.fixture
def localize(monkeypatch, tmp_path):
    """Runs on `tmp_path` with a stand-in for the translator, and gives the first language's report."""
    monkeypatch.setattr("hubmt.localization.Models.translate", in_capitals)

    def run(languages="de", path=tmp_path, **options):
        return hubmt.localize(path, target_lang=languages, **options)["languages"][0]

    return run
