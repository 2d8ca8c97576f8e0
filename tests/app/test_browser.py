"""The real command, in real Chromium."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from hierrun import load
from hierrun.files.export import write_table
from tests import needs
from tests.app.proxy import LOGIN, nginx_before
from tests.app.visitors import AT, DECKS, LISTING, USER, queue_listing
from tests.histories import site_history
from tests.progress.logs import abaqus_explicit
from tests.server.servers import free_port

CHECKOUT = Path(__file__).parents[2]
PATIENCE_S = 180
LAPTOP, PHONE = {"width": 1366, "height": 700}, {"width": 390, "height": 700}

expect.set_options(timeout=PATIENCE_S * 1000)


@contextmanager
def running(*command, port_flag):
    port = free_port()
    arguments = [sys.executable, "-m", *map(str, command), port_flag, str(port)]
    server = subprocess.Popen(arguments, cwd=CHECKOUT, env=os.environ | {"OMP_NUM_THREADS": "1"})
    try:
        wait_for_port(port, server)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def wait_for_port(port, server):
    deadline = time.monotonic() + PATIENCE_S
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.2)
    pytest.fail(f"{server.args} did not start")


@pytest.fixture(scope="module")
def browser():
    """It reaches loopback only. Its tabs share a cache, but each is another visitor."""
    chromium = needs.program("chromium")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[offline])
        context = launched.new_context(http_credentials=LOGIN)
        context.set_default_timeout(PATIENCE_S * 1000)
        yield context


@pytest.fixture(scope="module")
def queue(tmp_path_factory):
    path = tmp_path_factory.mktemp("listing") / "queue.csv"
    path.write_text(queue_listing(waiting=1))
    return path


@pytest.fixture(scope="module")
def site_app(browser, site_bundle, queue):
    asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat()
    site = "--queue", queue, "--timezone", "+05:00"
    with running("hierrun", "app", *asker, *site, port_flag="--port") as address:
        yield address


@pytest.fixture(scope="module")
def sample_app(browser):
    with running("streamlit", "run", "apps/streamlit_app.py", port_flag="--server.port") as address:
        yield address


@pytest.fixture
def proxied_app(site_app, tmp_path):
    port = free_port()
    with nginx_before(site_app, port, tmp_path) as nginx:
        wait_for_port(port, nginx)
        yield f"http://127.0.0.1:{port}/hierrun"


@pytest.fixture
def open_page(browser):
    """No page may ask anything of another host."""
    requested = []

    def open_at(address, viewport=LAPTOP):
        page = browser.new_page()
        page.set_viewport_size(viewport)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        return page

    yield open_at
    for page in browser.pages:
        page.close()
    assert not [url for url in requested if re.match(r"https?://(?!127\.0\.0\.1:)", url)]


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def fill(page, label, text):
    field(page, label).fill(text)
    field(page, label).press("Enter")


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)


def download(page, button, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    started.value.save_as(path)
    return path


def test_filling_in_the_form(open_page, site_app):
    page = open_page(site_app)
    answer = page.locator(".answer")
    expect(answer).to_contain_text(re.compile(r"Most likely .*Ask for "))
    fill(page, "Cores", "0")
    expect(page.get_by_role("alert").filter(has_text="Must be from 1")).to_be_visible()
    fill(page, "Cores", "8")
    fill(page, "Degrees of freedom", "5e8")
    expect(answer).to_contain_text("Degrees of freedom: unlike any past job")
    page.get_by_text("Slurm", exact=True).click()
    expect(page.locator("code")).to_contain_text("--ntasks=8")

    page.get_by_role("button", name="Start again").scroll_into_view_if_needed()
    expect(answer).to_be_in_viewport(ratio=1)
    page.get_by_role("tab", name="Step by step").click()
    expect(page.get_by_text("Bold is the likeliest path")).to_be_visible()


def test_the_finish_time(open_page, site_app, site_bundle, queue, hierrun):
    asker = "--model", site_bundle, "--user", USER, "--time", AT.isoformat(), "--queue", queue
    printed = hierrun("predict", DECKS / "plate.bdf", "--set=cpus=8", *asker, "--timezone=+05:00")
    [sentence] = re.findall(r"Starts .*; results by 1\d:\d\d, at the latest .*\.", printed.out)

    page = open_page(site_app)
    upload(page, DECKS / "plate.bdf")
    expect(field(page, "Mesh nodes")).to_have_value("425")
    fill(page, "Cores", "8")
    expect(page.locator("code")).to_contain_text("ncpus=8")
    expect(page.locator(".answer .finish")).to_have_text(sentence)
    page.get_by_role("tab", name="Finish sooner").click()
    expect(page.get_by_text("The soonest results come first")).to_be_visible()


def test_uploading_a_deck_on_a_phone(open_page, sample_app):
    page = open_page(sample_app, PHONE)
    expect(page.locator(".answer")).to_contain_text("[demonstration]")
    expect(page.locator(".answer")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("500MB per file")).to_be_visible()
    upload(page, DECKS / "plate.bdf")
    expect(page.get_by_text("Filled in from plate.bdf.")).to_be_visible()
    expect(field(page, "Mesh nodes")).to_have_value("425")
    page.get_by_role("button", name="plate.bdf").click()
    expect(page.get_by_text("Or change this typical job")).to_be_visible()
    expect(field(page, "Mesh nodes")).not_to_have_value("425")


def test_a_running_job_is_still_there_after_another_page(open_page, site_app, tmp_path):
    (tmp_path / "job.sta").write_text(abaqus_explicit(40)["job.sta"])
    page = open_page(f"{site_app}/running")
    upload(page, tmp_path / "job.sta")
    fill(page, "Simulated time at the end", "2")
    fill(page, "Walltime limit", "1h")
    expect(page.get_by_text("It will be killed")).to_be_visible()
    page.get_by_role("link", name="How good is it?").click()
    expect(page.get_by_text("always guessing the commonest span,")).to_be_visible()
    page.get_by_role("link", name="A running job").click()
    expect(page.get_by_text("It will be killed")).to_be_visible()
    expect(field(page, "Walltime limit")).to_have_value("1h")


def test_a_heat_maps_numbers_follow_a_change_to_dark(open_page, site_app):
    page = open_page(f"{site_app}/accuracy")
    number = page.locator(".heatmap-label text").first
    expect(number).to_have_css("fill", re.compile(r"rgb\(\d\d?, \d\d?, \d\d?\)"))
    page.emulate_media(color_scheme="dark")
    expect(number).to_have_css("fill", re.compile(r"rgb\(2\d\d, 2\d\d, 2\d\d\)"))


def test_scoring_a_queue(open_page, site_app, tmp_path):
    (tmp_path / "queue.csv").write_text(LISTING)
    page = open_page(f"{site_app}/score")
    upload(page, tmp_path / "queue.csv")
    expect(page.locator(".headlines")).to_contain_text("1 could not be scored")
    field(page, "Filter").fill("nastran")  # Without Enter.
    page.get_by_role("button", name="Download").filter(has_text="Download").click()
    scored = pd.read_csv(download(page, "CSV", tmp_path / "scored.csv"))
    assert scored["name"].tolist() == ["'=door()", "**roof**"]
    assert scored["predicted_runtime_s"].notna().tolist() == [True, False]


def test_training_behind_nginx_under_a_sub_path(open_page, proxied_app, tmp_path):
    write_table(site_history(30)[["job_id", "runtime_s", "cpus"]], tmp_path / "past.csv")
    page = open_page(f"{proxied_app}/train")
    upload(page, tmp_path / "past.csv")
    expect(page.get_by_text("Read 30 jobs")).to_be_visible()
    page.get_by_role("button", name="Train a model").click()
    bundle = download(page, "Download the model", tmp_path / "model")
    assert load(bundle).predict({"cpus": 2})["predicted_runtime_s"][0] > 0

    page.get_by_role("button", name="Use it on the other pages").click()
    expect(page.get_by_text("You are using the model that you trained")).to_be_visible()
    page.get_by_role("link", name="Estimate a job").click()
    expect(page.locator(".answer")).to_contain_text("only 30 jobs")
    expect(page).to_have_url(re.compile(f"{proxied_app}/?$"))
    past_nginx_default = "$ a comment\n" * 200_000 + (DECKS / "plate.bdf").read_text()
    (tmp_path / "large.bdf").write_text(past_nginx_default)
    upload(page, tmp_path / "large.bdf")
    expect(page.get_by_text("Filled in from large.bdf.")).to_be_visible()

    others = open_page(proxied_app).locator(".answer")
    expect(others).to_contain_text("Most likely")
    assert "only 30 jobs" not in others.inner_text()
