"""A model of a scheduler: first come, first served, with EASY backfilling (Lifka 1995).

The first job that does not fit gets a reservation, at the time when the running jobs' estimates say
that it will. A later job may start at once if its own estimate says that it cannot delay that.
"""

import heapq
import math
from bisect import bisect_left, insort
from dataclasses import dataclass

import numpy as np

from hierrun.models.arrays import Floats
from hierrun.predictor.soft import Outlived


@dataclass(frozen=True)
class Workload:
    """Jobs that share `capacity` cores. None is wider than that, or runs beyond its request."""

    capacity: float
    submit: Floats
    cores: Floats
    runtime: Floats
    request: Floats


@dataclass(frozen=True)
class Policy:
    """What the scheduler is told of each job's length.

    If the estimates `are_limits`, a job that outlives its own is killed, and at once submitted
    again with its request. Otherwise `outlived` says what becomes of the estimate.
    """

    estimates: Floats
    outlived: Outlived = "request"
    are_limits: bool = False


def start_times(workload: Workload, policy: Policy) -> Floats:
    """When each job starts the run that finishes it."""
    return _Scheduler(workload, policy).run()


class _Scheduler:
    def __init__(self, workload: Workload, policy: Policy) -> None:
        self.policy = policy
        self.cores: list[float] = workload.cores.tolist()
        self.runtime: list[float] = workload.runtime.tolist()
        self.request: list[float] = workload.request.tolist()
        longest = np.inf if policy.are_limits else workload.request
        self.estimate: list[float] = np.minimum(np.ceil(policy.estimates), longest).tolist()
        self.submit = workload.submit
        self.free = workload.capacity
        count = len(self.cores)
        self.start, self.expected_end = [0.0] * count, [0.0] * count
        # The running jobs: a heap by their true ends, and a sorted list by their expected ones.
        self.ends: list[tuple[float, int]] = []
        self.plan: list[tuple[float, int]] = []
        # Every job that has joined the queue keeps its place, and the head moves along them. The
        # arrays let a long queue be searched at once; a job that has left it is infinitely wide.
        self.queue: list[int] = []
        self.head = 0
        self.queued_cores, self.queued_estimates = np.empty(2 * count), np.empty(2 * count)
        # The jobs before this place were refused, and nothing has happened since to change that.
        self.refused = 0
        # No job behind the head is narrower than this.
        self.narrowest = math.inf

    def run(self) -> Floats:
        order = np.argsort(self.submit, kind="stable")[::-1]
        arrivals = [(math.inf, -1), *zip(self.submit[order].tolist(), order.tolist(), strict=True)]
        ends = self.ends
        while len(arrivals) > 1 or ends:
            now = min(arrivals[-1][0], ends[0][0]) if ends else arrivals[-1][0]
            if self.narrowest <= self.free and self.plan:
                # An estimate that is outlived moves the reservation, which may let a job in.
                now = min(now, self.plan[0][0])
            while ends and ends[0][0] <= now:
                self._end(heapq.heappop(ends)[1])
            while arrivals[-1][0] <= now:
                self._enqueue(arrivals.pop()[1])
            self._start_in_order(now)
            if self.narrowest <= self.free:
                self._revise_outlived(now)
                self._backfill(now)
        return np.array(self.start)

    def _enqueue(self, job: int) -> None:
        place = len(self.queue)
        self.queue.append(job)
        self.queued_cores[place], self.queued_estimates[place] = self.cores[job], self.estimate[job]
        self.narrowest = min(self.narrowest, self.cores[job])

    def _start(self, place: int, now: float) -> None:
        job = self.queue[place]
        self.queued_cores[place] = math.inf
        self.start[job] = now
        self.free -= self.cores[job]
        held = self.estimate[job] if self._is_killed(job) else self.runtime[job]
        heapq.heappush(self.ends, (now + held, job))
        self._expect(job, now + self.estimate[job])

    def _end(self, job: int) -> None:
        self.free += self.cores[job]
        self.refused = 0
        del self.plan[bisect_left(self.plan, (self.expected_end[job], job))]
        if self._is_killed(job):
            self.estimate[job] = self.request[job]
            self._enqueue(job)

    def _is_killed(self, job: int) -> bool:
        return self.policy.are_limits and self.estimate[job] < self.runtime[job]

    def _expect(self, job: int, end: float) -> None:
        self.expected_end[job] = end
        insort(self.plan, (end, job))

    def _start_in_order(self, now: float) -> None:
        while self.head < len(self.queue):
            cores = self.queued_cores[self.head]
            if cores <= self.free:
                self._start(self.head, now)
            elif cores < math.inf:
                return
            self.head += 1
        self.narrowest = math.inf

    def _revise_outlived(self, now: float) -> None:
        while self.plan[0][0] <= now:
            job = self.plan.pop(0)[1]
            length, step = self.request[job], self.estimate[job]
            if self.policy.outlived == "extend":
                # The half second keeps rounding from giving an end that has passed already.
                length = min(length, step * ((now - self.start[job] + 0.5) // step + 1))
            self._expect(job, self.start[job] + length)
            self.refused = 0

    def _reservation(self) -> tuple[float, float]:
        """When the head of the queue is expected to fit, and the cores that it will leave over."""
        spare, reserved = self.free - self.cores[self.queue[self.head]], 0.0
        for end, job in self.plan:
            if spare >= 0 and end > reserved:
                break
            spare += self.cores[job]
            reserved = end
        return reserved, spare

    def _backfill(self, now: float) -> None:
        first, stop = max(self.head + 1, self.refused), len(self.queue)
        self.refused = stop
        cores = self.queued_cores[first:stop]
        if first == self.head + 1:
            self.narrowest = float(cores[cores.argmin()]) if first < stop else math.inf
        if first >= stop or self.narrowest > self.free:
            return
        reserved, spare = self._reservation()
        in_time = self.queued_estimates[first:stop] <= reserved - now
        room = np.where(in_time, self.free, min(spare, self.free))
        for offset in (cores <= room).nonzero()[0].tolist():
            needed = self.cores[self.queue[first + offset]]
            if needed <= self.free and (in_time[offset] or needed <= spare):
                spare -= 0 if in_time[offset] else needed
                self._start(first + offset, now)
                if self.free < self.narrowest:
                    return
