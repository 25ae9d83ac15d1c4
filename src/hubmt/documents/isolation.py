"""Read and write a stranger's file in a process of its own, which can be stopped at any moment.

No limit on a file's size is enough: a parser can spend a minute and gigabytes on 5 MB of markup. In a thread
it could not be stopped, and it would keep Python's lock from everyone else's translation.
"""

import os
import pickle
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from subprocess import PIPE, Popen
from threading import Semaphore, Thread
from typing import Any

import psutil

from .document import DocumentError

MOST_SECONDS, MOST_MEMORY = 20, 400_000_000  # Of CPU time, and in bytes, to read a file or to write it.
WATCH_SECONDS = 0.02
PLACES = Semaphore(2)  # Other files wait their turn.


def in_a_process(work: Callable[[], Any], check: Callable[[], None]) -> Any:
    """`work` must be picklable. `check` is called often, and raises if the work is no longer wanted."""
    while not PLACES.acquire(timeout=WATCH_SECONDS):
        check()
    # multiprocessing would import the main module again, and with it a Space's model.
    code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import answer; answer()"
    try:
        with Popen([sys.executable, "-c", code], stdin=PIPE, stdout=PIPE) as child:
            output = watched_output(child, pickle.dumps(work), check)
    finally:
        PLACES.release()
    if not output:
        check()  # Ctrl-C reaches the child too.
        raise ChildProcessError("The process that reads a file has failed.")
    if isinstance(result := pickle.loads(output), DocumentError):
        raise result
    return result


def watched_output(child: Popen[bytes], work: bytes, check: Callable[[], None]) -> bytes:
    assert child.stdin and child.stdout
    with ThreadPoolExecutor(1) as reader:
        try:
            child.stdin.write(work)
            child.stdin.flush()
            output, process = reader.submit(child.stdout.read), psutil.Process(child.pid)
            with suppress(psutil.NoSuchProcess):
                while not wait([output], WATCH_SECONDS).done:
                    check()
                    times, memory = process.cpu_times(), process.memory_info().rss
                    if times.user + times.system > MOST_SECONDS or memory > MOST_MEMORY:
                        raise DocumentError("has too much markup to be read here. Divide it into parts.")
            return output.result()
        finally:
            child.kill()


def answer() -> None:
    """Do the work that comes on stdin. This runs in the child, which ends if its parent does."""

    def end_with_the_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    work, output = pickle.load(sys.stdin.buffer), sys.stdout.buffer
    Thread(target=end_with_the_parent, daemon=True).start()
    try:
        output.write(pickle.dumps(work()))
    except DocumentError as error:
        output.write(pickle.dumps(error))
    except Exception as error:  # Its message may quote the file, so only its place is logged.
        print(f"error: {type(error).__name__} in", file=sys.stderr)
        traceback.print_tb(error.__traceback__)
    output.flush()
    os._exit(0)  # There is no need to free a large tree first.
