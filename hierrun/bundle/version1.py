"""Bring a version 1 manifest to today's schema.

Version 1 stored neither its features' names nor their constants. They are recorded here, and must
never change.
"""

from typing import Any

Section = dict[str, Any]

_TUNING = {
    "other_label": {
        "application": 0.3,
        "queue": 0.3,
        "requested_memory_bytes": 0.3,
        "solver": 0.1,
        "stem": 0.2,
        "name": 0.5,
        "workdir": 0.5,
    },
    "other_amount": {"requested_walltime_s": (1.0, 1.5), "cpus": (0.7, 0.7)},
    "request_elasticity": 0.7,
    "bound_elasticity": 0.3,
    "fresh_s": 86_400,
    "request_knots": (0.15, 0.35, 0.6, 0.85, 0.98, 1.05, 1.6),
    "size_knots": (-2, -1.2, -0.7, -0.35, -0.12, 0.12, 0.35, 0.7, 1.2, 2),
    "similar_levels": (0.03, 0.03, 0.15, 0.3, 0.42, 0.58, 0.7, 0.85, 0.97, 0.97),
    "similar_offsets": (-1, -0.1, -0.04, -0.02, -0.005, 0.005, 0.02, 0.04, 0.1, 0.7),
    "precedence": None,
}
_WAIT_TUNING = {
    "other_queue": 1.2,
    "other_cores": (0.4, 0.9),
    "other_request": (0.3, 0.5),
    "fixed_knots_s": (0.3, 1, 5, 20, 180, 600, 5400, 36_000, 86_400, 259_200),
    "similar_levels": (0.1, 0.5, 0.5, 0.9),
    "similar_offsets": (-0.5, -0.3, 0.3, 0.7),
    "rarity": 0.4,
}
# What its PBS hook set, at sites that had no command to revise it.
_SOFT_RULE = {"outlived": "extend", "basis": "high", "share": 1, "replayed": 0}

# Features come in blocks. Each has its context, its references and its neighbours.
_OWN_JOBS = (
    "similar weight, own count, own age, own jumps, own failed, own killed, "
    "same count, same age, same jumps, same failed, same killed",
    "last share, similar mean, own last, own greatest, same before last, same last, same greatest",
    "same request, similar, share of request, needed, same",
)
_PEERS = ("", "median of shape, median of own cores, group's share", "")
_IN_FLIGHT = (
    "running weight, in flight, gap, gap of five, last likeness, request growth, "
    "request above usual, time of day",
    "longest running, shortest running, last submitted",
    "latest submitted",
)
_RECENT_WAITS = (
    "cores, area, time of day, time of week, request, history age, own weight, any weight",
    "own mean, own last, own last start, any mean, any last, any last start",
    "same shape, own started, any started, own usual, same hour, larger",
)
_LISTING = (
    "own waiting weight, own smaller waiting, own share waiting, own gap, own last likeness, "
    "any waiting weight, any smaller waiting, any share waiting, any gap, any last likeness, "
    "narrowest waiting, widest waiting, queued jobs, queued cores, queued memory, queued work, "
    "running jobs, running cores, running memory, running work, queue queued jobs, "
    "queue queued cores, queue queued requested, queue running jobs, queue running cores, "
    "queue running requested, owner queued jobs, owner queued cores, owner running jobs, "
    "owner running cores, own last end, lacking, share of free, fills a gap",
    "own longest waiting, own smaller age, own last submitted, any longest waiting, "
    "any smaller age, any last submitted, backlog, own runtime, own backlog, own pace, "
    "own longest running, own first to end, fits, replaces, fits behind own, fits behind all",
    "own waiting, own submitted, any waiting, any submitted",
)
_PLACE_IN_QUEUE = (
    "own ahead, own similar ahead, any ahead, any similar ahead",
    "waited, usual minus waited, own turn",
    "",
)


def migrated(manifest: Section) -> Section:
    waits = manifest["waits"]
    if waits:
        predictor = {n: old and _wait_submodel(n, old) for n, old in waits["predictor"].items()}
        waits = waits | {"predictor": predictor}
    about = manifest["about"] | {"format_version": 1}
    runtime = _runtime(manifest["runtime"])
    return manifest | {"about": about, "runtime": runtime, "waits": waits, "soft": _SOFT_RULE}


def _runtime(runtime: Section) -> Section:
    views, scopes = runtime["views"], {}
    for name in ("pooled", *runtime["own_solvers"]):
        size = views[name]["encoder"]["size"]
        scopes[name] = {
            "hierarchy": views[name]["hold"]["hierarchy"],
            "sizes": [*size["ranges"], *size["choices"]] if size else [],
            "size_overrides_request": False,
        }
    submodels = {
        n.replace(" without parameters", " without size"): _submodel(v) for n, v in views.items()
    }
    return runtime | {"submodels": submodels, "scopes": scopes}


def _submodel(view: Section) -> Section:
    walltime, memory = view["walltime"], view["memory"]
    return {
        "estimator": _trees(view, "hold"),
        "walltime": walltime and walltime | {"estimator": _trees(walltime, "need")},
        "memory": memory and memory | {"estimator": _trees(memory, "need")},
        "limits_are_enforced": walltime["limits_are_enforced"] if walltime else True,
        "overrun": view["overrun"],
    }


def _trees(section: Section, forecaster: str) -> Section:
    """From a section that has an encoder, and a forecaster under this key."""
    encoder = section["encoder"]
    quantity = "runtime" if encoder["quantity"]["value"] == "runtime_s" else "memory"
    if size := encoder["size"]:
        trend = size["trend"] | {"slope_covariance": (), "rows": 0}
        size = size | {"trend": trend, "core_range": None}
    new = {"quantity": quantity, "size": size, "tuning": _TUNING}
    return {
        "encoder": encoder | new,
        "forecaster": _forecaster(section[forecaster], _blocks(encoder, quantity)),
    }


def _blocks(encoder: Section, quantity: str) -> list[tuple[str, str, str]]:
    fields, size, timed = encoder["fields"], encoder["size"], "submit_time" in encoder["fields"]
    plain = ["requested_walltime_s", "requested_memory_bytes", "cpus", "nodes", "user", "queue"]
    plain += ["solver"] if timed else ["solver", "group", "account", "application", "stem"]
    blocks = [(name, "", "") for name in plain if name in fields]
    if encoder["quantity"]["request"] in fields:
        blocks.append(("", "request", ""))
    if size:
        count = len(size["ranges"]) + sum(map(len, size["choices"].values()))
        blocks += [*((f"parameter {n}", "", "") for n in range(count)), ("deviation", "size", "")]
    if timed:
        blocks.append(_OWN_JOBS)
        if quantity == "runtime":
            blocks += [("", f"median of {n}", "") for n in ("application", "stem") if n in fields]
            blocks += [_PEERS, _IN_FLIGHT] if "start_time" in fields else [_PEERS]
        blocks.append(("", "similar 2, similar 4, similar 7", ""))
    return blocks


def _wait_submodel(name: str, old: Section) -> Section:
    encoder = old["encoder"]
    blocks = [(f"requested_memory_bytes, queue, {encoder['owner']}", "", ""), _RECENT_WAITS]
    blocks += {"blind": [], "informed": [_LISTING], "queued": [_LISTING, _PLACE_IN_QUEUE]}[name]
    wait = _forecaster(old["wait"], blocks)
    return old | {"encoder": encoder | {"tuning": _WAIT_TUNING}, "wait": wait}


def _forecaster(old: Section, blocks: list[tuple[str, str, str]]) -> Section:
    features = {
        kind: [name for block in blocks for name in block[place].split(", ") if name]
        for place, kind in enumerate(("context", "references", "neighbours"))
    }
    return old | {"features": features, "shared_knots": old["landmarks"], "trust": 1}
