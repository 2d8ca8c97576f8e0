"""Answer together the requests that arrive while the model is busy.

Nearly all of one prediction's time is spent per call, not per job, so a burst of submissions takes
little longer than one. No request ever waits for company. The model runs on the event loop: it
holds the interpreter's lock anyway, and a change of thread would only add to each answer.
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

    async def answer(self, model: SiteModel, job: Fields, risk: float) -> Fields:
        loop, key = asyncio.get_running_loop(), (id(model), risk)
        if key not in self._groups:
            self._groups[key] = []
            # That is after every other request which has been read by now.
            loop.call_soon(lambda: _answer_together(self._groups.pop(key)))
        reply: asyncio.Future[Fields] = loop.create_future()
        self._groups[key].append(_Waiting(model, job, risk, reply))
        return await reply


def _answer_together(group: list[_Waiting]) -> None:
    first, jobs = group[0], [each.job for each in group]
    try:
        results = answers(first.model, jobs, first.risk)
    except Exception as error:  # It must fail only the request that caused it.
        if len(group) > 1:
            for each in group:
                _answer_together([each])
        elif not first.reply.done():
            first.reply.set_exception(error)
        return
    for each, result in zip(group, results, strict=True):
        if not each.reply.done():
            each.reply.set_result(result)
