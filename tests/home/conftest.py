import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from elt_lab.observability.store import SCHEMA, open_store
from elt_lab.services.home import page_token, store_url


class Endpoint(ThreadingHTTPServer):
    """A loopback server that keeps what it is sent, and gives `replies` in turn, then 200 ok."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.replies = [], []
        self.closing = threading.Event()

    @property
    def bodies(self):
        return [body for _, _, body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        reply = self.server.replies.pop(0) if self.server.replies else (200, "ok", {})
        if reply == "silence":
            self.server.closing.wait()
            return
        status, text, headers = reply
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def inside(lab):
    return lab.inside


@pytest.fixture
def store(inside):
    """Empty tables of the store's own kind, which the running service cannot see."""
    with open_store(store_url(inside)) as store:
        store.query("set search_path = pg_temp")
        store.query(SCHEMA)
        yield store


@pytest.fixture
def home(inside):
    """An HTTP client that has signed in to the home page."""
    with httpx.Client(base_url=inside.browser_url("home"), follow_redirects=True, timeout=120) as client:
        client.get("/", params={"token": page_token(inside)}).raise_for_status()
        yield client


@pytest.fixture
def setting(lab):
    @contextmanager
    def in_dotenv(**values):
        lines = "".join(f"{name}={value}\n" for name, value in values.items())
        with lab.edited({".env": (lab.workspace / ".env").read_text() + lines}):
            yield

    return in_dotenv


PROJECT = {
    "dbt_project.yml": "name: cafe\nprofile: lab_postgres\n",
    "notes.md": "A cup counts as sold once it is paid for.\n",
    "models/cups.sql": "select * from (values (1, 'mocha', 3), (2, 'latte', 4)) t (cup_id, drink, price)\n",
    "models/takings.sql": "{{ config(materialized='table') }}\n"
    "select drink, sum(price) as price from {{ ref('cups') }} group by drink\n",
    "models/schema.yml": """\
# The cafe's models.
models:
  - name: cups
    description: One row for each cup.
    columns:
      - name: cup_id  # from the till
        data_tests: [unique]
      - {name: drink, description: What was in the cup.}
      - {name: price, description: What one cup cost.}

  - name: takings
    columns:
      - name: price
        data_tests: [not_null]
      - name: tips
        description: No longer in the table.

exposures:
  - name: till_report
    label: Till report
    type: dashboard
    owner: {name: Cafe}
    depends_on: [ref('takings')]
""",
}


@pytest.fixture(scope="module")
def cafe(lab):
    """A small dbt project, built on Postgres in the schema `cafe`."""
    profile = """\
lab_postgres:
  target: dev
  outputs:
    dev:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT') | as_number }}"
      user: "{{ env_var('DBT_LOGIN') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      dbname: dev
      schema: cafe
"""
    files = {f"dbt/cafe/{name}": text for name, text in (PROJECT | {"profiles.yml": profile}).items()}
    with lab.edited(files):
        lab.run("dbt", "--project", "cafe", "build")
        yield lab.workspace / "dbt" / "cafe"
    shutil.rmtree(lab.workspace / "dbt" / "cafe")
    lab.sql("drop schema cafe cascade")
