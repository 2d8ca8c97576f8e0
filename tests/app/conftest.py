import pytest

from hierrun.app import served
from hierrun.bundle.files import ModelFiles
from tests.app.visitors import AT, USER, Visitor


@pytest.fixture
def visit(monkeypatch, site_bundle):
    """Open a page as a new visitor. Any settings start the app anew."""

    def serve(**settings):
        files = ModelFiles(**{"bundle": site_bundle, "at": AT} | settings)
        monkeypatch.setattr(served, "current", served.Served(files, USER))

    def open_page(name="estimate", **settings):
        if settings:
            serve(**settings)
        return Visitor(name)

    serve()
    return open_page
