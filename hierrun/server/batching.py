"""Answer together the requests that arrive while the model is busy.

Nearly all of one prediction's time is spent per call, not per job, so a burst of submissions takes
little longer than one. No request ever waits for company.
"""

import asyncio
from dataclasses import dataclass

from hierrun.bundle.model import SiteModel
from hierrun.server.questions import Fields, answers


@dataclass(frozen=True)
class _Waiting:
    model: SiteModel
    job: Fields
    risk: float
    reply: asyncio.Future[Fields]


class Batcher:
    """Groups the waiting jobs by model and risk, and answers the oldest group first."""

    def __init__(self) -> None:
        self._groups: dict[tuple[int, float], list[_Waiting]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, model: SiteModel, job: Fields, risk: float) -> Fields:
        reply: asyncio.Future[Fields] = asyncio.get_running_loop().create_future()
        self._groups.setdefault((id(model), risk), []).append(_Waiting(model, job, risk, reply))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await reply

    async def _work(self) -> None:
        while self._groups:
            await _answer_together(self._groups.pop(next(iter(self._groups))))


async def _answer_together(group: list[_Waiting]) -> None:
    first, jobs = group[0], [each.job for each in group]
    try:
        results = await asyncio.to_thread(answers, first.model, jobs, first.risk)
    except Exception as error:  # It must fail only the request that caused it.
        if len(group) > 1:
            for each in group:
                await _answer_together([each])
        elif not first.reply.done():
            first.reply.set_exception(error)
        return
    for each, result in zip(group, results, strict=True):
        if not each.reply.done():
            each.reply.set_result(result)
