"""The registry of schedulers. Each folder here is one, and describes itself as `SCHEDULER`."""

import functools
import importlib
import pkgutil
from collections.abc import Sequence

from hierrun.schedulers.scheduler import Format, Layout, Scheduler, TableDialect


@functools.cache
def registered() -> dict[str, Scheduler]:
    """Every scheduler, by its folder's name and in order of rank."""
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    found = [importlib.import_module(f"{__name__}.{name}").SCHEDULER for name in folders]
    return {each.name: each for each in sorted(found, key=lambda each: each.rank)}


def by_precedence() -> list[Scheduler]:
    """The order in which they claim a script. One that obeys the others' lines too comes first."""
    return sorted(registered().values(), key=lambda each: not each.also_obeys)


def formats(layout: Layout) -> list[Format]:
    """The schedulers' formats of one layout, in the order in which to try them."""
    every = (form for each in registered().values() for form in each.readers().formats)
    return [form for form in every if form.layout == layout]


@functools.cache
def table_dialects() -> list[TableDialect]:
    return [table for each in registered().values() if (table := each.readers().table)]


def table_dialect(headings: Sequence[str], delimiter: str | None) -> TableDialect | None:
    """The dialect of the scheduler that wrote a table, if one did."""
    return next((table for table in table_dialects() if table.fits(headings, delimiter)), None)
