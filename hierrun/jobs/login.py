"""Whose job it is, when nobody says."""

import getpass


def login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None
