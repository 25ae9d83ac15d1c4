"""One queue gathers the sentences of many requests into batches.

It stands in for a translator's backend, so each request handles its own text, with its own options, and only
the search is shared.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Condition, Event, Lock, Thread
from typing import Any

BATCH = 32  # Sentences, shared among the workers.
# After a batch of several requests, more are awaited for as long as they keep coming this close together.
GAP_SECONDS, LONGEST_WAIT_SECONDS = 0.004, 0.05
abandoned: ContextVar[Event | None] = ContextVar(
    "abandoned", default=None
)  # Set if nobody awaits the answer.


class AbandonedError(Exception):
    """The request's client has gone."""


def require_client() -> None:
    if (gone := abandoned.get()) and gone.is_set():
        raise AbandonedError


@dataclass(eq=False)
class Job:
    backend: Any
    settings: tuple[Any, ...]  # Only jobs with equal settings can share a search.
    sources: list[list[int]]
    gone: Event | None
    found: list[Any] = field(default_factory=list)
    answer: Future[list[Any]] = field(default_factory=Future)


class BatchQueue:
    def __init__(self, backends: list[Any], batch: int = BATCH) -> None:
        """An export may run several searches at once. PyTorch's would take turns at Python's lock."""
        self.jobs, self.changed, self.gathering = deque[Job](), Condition(), Lock()
        self.batch = batch // (
            workers := min(batch, *(getattr(backend, "workers", 1) for backend in backends))
        )
        for _ in range(workers):
            Thread(target=self._work, name="batches", daemon=True).start()

    def submit(self, job: Job) -> list[Any]:
        with self.changed:
            self.jobs.append(job)
            self.changed.notify()
        return job.answer.result()

    def _work(self) -> None:
        crowded = False
        while True:
            with self.gathering:
                turns = self._next_batch(crowded)
            crowded, groups = len(turns) > 1, dict[tuple[int, str], dict[Job, int]]()
            for job, size in turns.items():
                groups.setdefault((id(job.backend), repr(job.settings)), {})[job] = size
            for group in groups.values():
                self._search(group)

    def _next_batch(self, crowded: bool) -> dict[Job, int]:
        """Say how many sentences to take from each job. They take turns, so a long one starves no other."""
        with self.changed:
            self.changed.wait_for(lambda: self.jobs)
            deadline = time.monotonic() + LONGEST_WAIT_SECONDS * (crowded or len(self.jobs) > 1)
            while sum(len(job.sources) - len(job.found) for job in self.jobs) < self.batch:
                if time.monotonic() >= deadline or not self.changed.wait(GAP_SECONDS):
                    break
            jobs = [self.jobs.popleft() for _ in range(min(self.batch, len(self.jobs)))]
        turns, room = {}, self.batch
        for done, job in enumerate(sorted(jobs, key=lambda job: len(job.sources) - len(job.found))):
            if job.gone and job.gone.is_set():
                job.answer.set_exception(AbandonedError())
            else:
                turns[job] = min(len(job.sources) - len(job.found), room // (len(jobs) - done))
                room -= turns[job]
        return turns

    def _search(self, turns: dict[Job, int]) -> None:
        first = next(iter(turns))
        sources = [one for job, size in turns.items() for one in job.sources[len(job.found) :][:size]]
        order = sorted(range(len(sources)), key=lambda at: len(sources[at]))
        try:
            results = dict(
                zip(order, first.backend.search([sources[at] for at in order], *first.settings), strict=True)
            )
        except Exception as error:  # It is raised again in each request's own thread.
            for job in turns:
                job.answer.set_exception(error)
            return
        found = map(results.get, range(len(sources)))
        for job, size in turns.items():
            job.found += [next(found) for _ in range(size)]
            if len(job.found) == len(job.sources):
                job.answer.set_result(job.found)
            else:
                with self.changed:
                    self.jobs.append(job)
                    self.changed.notify()


class QueuedBackend:
    def __init__(self, backend: Any, queue: BatchQueue) -> None:
        self.backend, self.queue = backend, queue

    def __getattr__(self, name: str) -> Any:
        return getattr(self.backend, name)

    def search(self, sources: list[list[int]], *settings: Any) -> list[Any]:
        return self.queue.submit(Job(self.backend, settings, sources, abandoned.get()))

    def each(self, search: Callable[[Any], Any], batches: list[Any]) -> Iterable[Any]:
        return map(search, batches)


def with_one_queue(translators: list[Any], batch: int = BATCH) -> list[Any]:
    queue = BatchQueue([translator.backend for translator in translators], batch)
    return [translator.sibling(QueuedBackend(translator.backend, queue)) for translator in translators]
