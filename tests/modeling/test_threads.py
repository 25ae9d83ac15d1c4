import re
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, get_ident

import pytest
import torch

import hubmt


@pytest.fixture
def four_threads():
    usual = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(usual)


def own_counts():
    """What torch, OpenMP and MKL would each use on this thread."""
    info = torch.__config__.parallel_info()
    return {int(count) for count in re.findall(r"(?:get_num_threads|get_max_threads)\(\) : (\d+)", info)}


def counts_of_a_new_thread():
    with ThreadPoolExecutor(1) as new:
        return new.submit(own_counts).result()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the batches may be searched in turn")
def test_batches_side_by_side_share_the_threads_and_no_other_thread_can_tell(four_threads):
    backend, together = hubmt.load(device="cpu", engine="torch").backend, Barrier(2, timeout=30)

    def search(_):
        together.wait()
        return own_counts(), counts_of_a_new_thread()

    assert list(backend.each(search, [1, 2])) == [({2}, {4})] * 2
    assert own_counts() == counts_of_a_new_thread() == {4}


def test_where_a_thread_cannot_be_limited_batches_are_searched_in_turn(four_threads, monkeypatch):
    backend = hubmt.load(device="cpu", engine="torch").backend
    monkeypatch.setattr("ctypes.CDLL", lambda _: object())
    assert list(backend.each(lambda _: get_ident(), [1, 2])) == [get_ident()] * 2


def test_threads_that_share_a_translator_keep_their_count(four_threads):
    translator, lines = hubmt.load(device="cpu", engine="torch"), ["A dog runs.", "Two men talk."]
    expected = translator.translate(lines)

    def translate(_):
        return translator.translate(lines, batch_size=1), own_counts(), counts_of_a_new_thread()

    with ThreadPoolExecutor(3) as callers:
        assert list(callers.map(translate, range(6))) == [(expected, {4}, {4})] * 6
