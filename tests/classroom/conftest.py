import csv
import io
import shutil
import socket
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest
from playwright.sync_api import Error, sync_playwright

from elt_lab.classroom.classroom import Classroom
from elt_lab.runtimes.docker import docker
from elt_lab.throwaway import throwaway_lab
from tests.containers import require_engine
from tests.waiting import eventually

PASSWORD = "a password of my own"
START_SECONDS = 720
IN_TERMINAL = """async ([base, command]) => {
    const xsrf = document.cookie.match(/_xsrf=([^;]+)/)[1];
    const reply = await fetch(`${base}/api/terminals`, {method: "POST", headers: {"X-XSRFToken": xsrf}});
    const {name} = await reply.json();
    const socket = new WebSocket(`${base.replace("http", "ws")}/terminals/websocket/${name}`);
    const typed = `echo BEG""IN; ${command}; echo; echo E""ND\\n`;
    let output = "";
    socket.onopen = () => socket.send(JSON.stringify(["stdin", typed]));
    return new Promise((resolve, reject) => {
        socket.onclose = reject;
        socket.onmessage = ({data}) => {
            const [kind, text] = JSON.parse(data);
            output += kind == "stdout" ? text : "";
            const found = output.match(/BEGIN(.*)\\nEND/s);
            if (found) resolve(found[1].replaceAll("\\r", "").trim());
        };
    });
}"""


@dataclass
class Student:
    """A member, and their own browser."""

    details: dict[str, str]
    page: Any

    @property
    def name(self):
        return self.details["username"]

    @property
    def url(self):
        subdomain = self.name.replace("_", "-")
        return f"{self.details['address'].replace('://', f'://{subdomain}.')}/user/{self.name}"

    def _hub_opens(self):
        try:
            return self.page.goto(self.details["address"])
        except Error as error:
            # Chromium drops its requests when the host's interfaces change, as when a container starts.
            # And the hub's page may move on by itself at this very moment.
            assert "ERR_NETWORK_CHANGED" in error.message or "another navigation" in error.message

    def sign_in(self, first_time=True, username=None, password=PASSWORD):
        eventually(self._hub_opens)
        self.page.fill("[name=username]", username or self.name)
        self.page.fill("[name=password]", password)
        if first_time:
            self.page.fill("[name=otp]", self.details["one_time_code"])
        self.page.click("#login_submit")

    def wait_for_lab(self):
        """The hub's page would move on by itself, but a new container cuts its connection too."""

        def has_arrived():
            time.sleep(5)
            return self._hub_opens() and self.page.url.startswith(f"{self.url}/home/")

        eventually(has_arrived, START_SECONDS)

    def open(self, service):
        self.page.goto(f"{self.url}/home/")
        self.page.goto(self.page.locator(f"a[href$='/{service}']").first.evaluate("link => link.href"))

    def terminal(self, command):
        """What `command` prints in Jupyter's terminal."""
        if not self.page.url.startswith(f"{self.url}/jupyter/"):
            self.open("jupyter")
        return self.page.evaluate(IN_TERMINAL, [f"{self.url}/jupyter", command])


@pytest.fixture(scope="module")
def new_class():
    """Starts a class with the given settings, and gives its lab and a function that adds students."""
    require_engine()

    def new_page():
        page = browser.new_page(ignore_https_errors=True, viewport={"width": 1366, "height": 850})
        page.set_default_timeout(120_000)
        return page

    @contextmanager
    def start(scheme="http", files=None, **settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            url = f"{scheme}://class.localhost:{free.getsockname()[1]}"
        with throwaway_lab(start=False, LAB_CLASS_URL=url, **settings) as lab:

            def add(*arguments):
                rows = csv.DictReader(io.StringIO(lab.run("class", "add", *arguments).stdout))
                return [Student(row, new_page()) for row in rows]

            for name, text in (files or {}).items():
                (lab.workspace / name).write_text(text)
            lab.run("class", "up")
            try:
                yield lab, add
            finally:
                lab.run("class", "down")
                for kind in ("volume", "network"):
                    prefix = Classroom(lab.inside).plan["id"]
                    for each in docker(kind, "ls", "--quiet", f"--filter=name={prefix}").split():
                        docker(kind, "rm", each)

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic", only_loopback]
        )
        yield start
