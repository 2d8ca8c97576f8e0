import pytest

from hierrun.app import served
from tests.app.visitors import AT, USER, Visitor


@pytest.fixture
def visit(monkeypatch, site_bundle):
    """Open a page as a new visitor. Any settings start the app anew."""

    def serve(**settings):
        settings = {"bundle": site_bundle, "user": USER, "at": AT} | settings
        monkeypatch.setattr(served, "current", served.Served(served.Settings(**settings)))

    def open_page(name="estimate", **settings):
        if settings:
            serve(**settings)
        return Visitor(name)

    serve()
    return open_page
