"""Run Python in a process of its own, without the seconds that a fresh one spends on importing libraries.

Each is forked from a server that has imported those, and nothing of hubmt. They have read their settings from
the environment by then. So a test of what is imported, or of such a setting, needs `subprocess`.
"""

import gc
import multiprocessing
import os
import runpy
import socket
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *("torch", "torch._dynamo", "accelerate", "datasets", "matplotlib.figure", "sacrebleu", "pydantic"),
        *("transformers.pipelines", "transformers.trainer_seq2seq"),
    ]
)


class Python:
    """`arguments` are those of `python`: a script, or `-c` and code, and then their own."""

    def __init__(self, *arguments, stdin="", cwd=None, env=None, log=None):
        """A `log` is a file for both stdout and stderr."""
        self.folder = TemporaryDirectory()
        given, printed, errors = (Path(self.folder.name, name) for name in ("stdin", "stdout", "stderr"))
        self.streams = given, log or printed, log or errors
        for path, text in zip(self.streams, (stdin, "", ""), strict=True):
            path.write_text(text, encoding="utf-8")
        settings = list(map(str, arguments)), self.streams, cwd or Path.cwd(), dict(env or os.environ)
        self.process = FORKS.Process(target=run_as_main, args=settings)
        self.process.start()
        self.pid, self.kill = self.process.pid, self.process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.process.join()

    def poll(self):
        return self.process.exitcode

    @property
    def stdout(self):
        return self.streams[1].read_text(encoding="utf-8")

    @property
    def stderr(self):
        return self.streams[2].read_text(encoding="utf-8")

    def wait(self, seconds=300):
        with self:
            self.process.join(seconds)
            assert self.poll() is not None, self.stderr
        return self.poll()

    def output(self):
        assert self.wait() == 0, self.stderr
        return self.stdout


def run_as_main(arguments, streams, cwd, environment):
    gc.freeze()  # A collection would copy each of the server's pages.
    for descriptor, path in enumerate(streams):
        with path.open("a" if descriptor else "r") as file:
            os.dup2(file.fileno(), descriptor)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115 (multiprocessing has closed its own)
    sys.stdout.reconfigure(encoding=environment.get("PYTHONIOENCODING", "utf-8"), line_buffering=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    if arguments[0] == "-c":
        sys.argv, sys.path[0] = ["-c", *arguments[2:]], str(cwd)
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


@contextmanager
def ranks(count, *arguments):
    """Start the processes of one run, with the environment that `torchrun` gives them."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared |= {"WORLD_SIZE": str(count), "LOCAL_WORLD_SIZE": str(count), "ACCELERATE_USE_CPU": "true"}
    own = [{"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(count)]
    with ExitStack() as stack:
        yield [stack.enter_context(Python(*arguments, env=os.environ | shared | one)) for one in own]
