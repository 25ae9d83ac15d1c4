import pytest
from corpus_files import pairs_in


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **flags):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return pairs_in(tmp_path / name, **flags)

    return write_and_read
