"""A model's test in a few plain sentences."""

from hierrun.evaluation.scores import OWN, Scores

_RULES_OF_THUMB = {
    "user_request": "going by the walltime requested",
    "last_two": "going by the user's last two jobs",
}
# A lead of fewer points than this is no reason to change one's habits.
_CLEAR_LEAD = 0.03


def verdict(scores: Scores) -> tuple[str, str]:
    """Whether hierrun beats guessing and the rules of thumb, and the figures that say so."""
    own = scores.methods[OWN]["accuracy"]
    guess = max(map(sum, scores.confusion)) / sum(map(sum, scores.confusion))
    rivals = {"always guessing the commonest span": guess} | {
        words: scores.methods[name]["accuracy"]
        for name, words in _RULES_OF_THUMB.items()
        if name in scores.methods
    }
    best = max(rivals, key=rivals.__getitem__)
    if own < rivals[best]:
        headline = f"A rule of thumb wins here: {best} is right more often than hierrun."
    elif own < rivals[best] + _CLEAR_LEAD:
        headline = f"hierrun is about as good as {best}."
    else:
        headline = "hierrun beats guessing" + (
            " and the rules of thumb." if len(rivals) > 1 else "."
        )
    others = "; ".join(f"{words}, {share:.0%}" for words, share in rivals.items())
    return (
        headline,
        f"It named the right span of time for {own:.0%} of jobs. For comparison: {others}.",
    )
