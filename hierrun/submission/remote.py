"""A server's answer for a job that was described on this machine."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hierrun.answers.answer import Answer
from hierrun.submission import limits
from hierrun.submission.client import NoEstimate, Refused, ask


@dataclass(frozen=True)
class Server:
    url: str
    token_file: Path | None

    def answer(
        self, job: Mapping[str, Any], risk: float, typed: Collection[str] = ()
    ) -> tuple[Answer, dict[str, Any]]:
        """The answer, and the reply that it was made of. Without one, it raises `NoEstimate`.

        A deck may state a parameter that the server's bundle does not declare. That is left out,
        as the bundle itself would leave it out, unless the user `typed` it.
        """
        sent = {n: v.isoformat() if isinstance(v, datetime) else v for n, v in job.items()}
        try:
            reply = ask(self.url, sent, limits.SERVER_TIMEOUT_S, self.token_file, risk)
        except Refused as refusal:
            is_unknown = refusal.reason.startswith("Unknown field") and refusal.field in sent
            if not is_unknown or refusal.field in typed:
                raise
            del sent[refusal.field]
            return self.answer(sent, risk, typed)
        try:
            return Answer.from_json(reply), reply
        except ValueError:
            raise NoEstimate(f"{self.url}: its answer is incomplete") from None
