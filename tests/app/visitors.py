"""Use the app's pages without a browser."""

import html
import io
import re
import zipfile
from datetime import UTC, datetime, timedelta

from streamlit.testing.v1 import AppTest

from hierrun import samples
from hierrun.app.show import as_text

USER, AT = "analyst_2", datetime(2025, 1, 15, 9, tzinfo=UTC)
DECKS = samples.HISTORY.with_name("decks")
LISTING = """job_id,user,name,state,solver,cpus,dofs,requested_walltime_s
1,analyst_1,=door(),queued,nastran,4,5000,36000
2,analyst_2,**roof**,queued,nastran,many,5000,36000
3,analyst_2,floor,queued,abaqus,4,900000,86400
"""


def _script():
    import importlib

    import streamlit as st

    from hierrun.app import show

    with show.refusals():
        importlib.import_module(f"hierrun.app.views.{st.session_state['test page']}").render()


class Visitor:
    def __init__(self, name):
        self.page = AppTest.from_function(_script, default_timeout=300)
        self.go(name)

    def go(self, name):
        self.page.session_state["test page"] = name
        return self.run()

    def run(self):
        self.page.run()
        assert not self.page.exception
        return self

    def type(self, **texts):
        for name, text in texts.items():
            self.widget(name).set_value(text)
        return self.run()

    def choose(self, name, option):
        self.widget(name).set_value(option)
        return self.run()

    def click(self, label):
        next(button for button in self.page.button if button.label == label).click()
        return self.run()

    def open_tab(self, label):
        self.page.session_state["reasons"] = label
        return self.run()

    def upload(self, files):
        uploader = self.page.file_uploader[0]
        given = [(name, _bytes(content), "text/plain") for name, content in files.items()]
        uploader.set_value(given if uploader.accept_multiple_files else given[0])
        return self.run()

    def remove(self, name):
        return self.click(as_text(name))

    def labelled(self, label):
        return next(w for w in (*self.page.text_input, *self.page.selectbox) if w.label == label)

    def widget(self, name):
        key = self.page.session_state["typing"].key(name)
        return next(w for w in (*self.page.text_input, *self.page.selectbox) if w.key == key)

    def field(self, name):
        return self.widget(name).value

    @property
    def card(self):
        """The text of the answer, or of the large figures."""
        markup = " ".join(each.proto.body for each in self.page.get("html"))
        return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(h2|p|div)>", " ", markup)))

    def said(self, kind):
        """Messages as they read once Markdown's escapes are gone."""
        return " ".join(re.sub(r"\\(.)", r"\1", each.value) for each in self.page.get(kind))


def queue_listing(waiting, age=timedelta(0)):
    """One job that has run for ten minutes, and some that wait."""
    since = (AT - age - timedelta(minutes=10)).isoformat()
    lines = ["job_id,state,cpus,submit_time,start_time,runtime_s"]
    lines.append(f"1000,running,8,{since},{since},600")
    return "\n".join(lines + [f"{number},queued,8,{since},," for number in range(waiting)])


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def _bytes(content):
    return content.encode() if isinstance(content, str) else content
