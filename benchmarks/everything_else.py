"""The pages and the remaining commands: after the demo, and again in a lab that has grown."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx

from benchmarks.editing import SMALL_DAG, SMALL_MODEL
from benchmarks.harness import Comparison, in_turns, seconds
from elt_lab.airflow_api import Airflow
from elt_lab.services import SERVICES
from elt_lab.throwaway import ThrowawayLab

PAGES = {
    "home": (
        *("/", "/incidents", "/runs", "/tables", "/files", "/dashboards", "/docs/shop/"),
        "/table?engine=postgres&schema=gold&name=fct_trips",
    ),
    "airbyte": ("/",),
}
COMMANDS = (["doctor"], ["document", "daily_orders"], ["dbt", "parse"], ["incidents"])
GROWN_ROWS = 200_000


def _get(browser: httpx.Client, url: str) -> None:
    browser.get(url).raise_for_status()


def _time_all(lab: ThrowawayLab, runs: int) -> dict[str, list[float]]:
    numbers = itertools.count()
    with httpx.Client(follow_redirects=True, timeout=120) as browser, tempfile.TemporaryDirectory() as folder:
        work: dict[str, Callable[[], object]] = {}
        for service, paths in PAGES.items():
            _get(browser, str(SERVICES[service].sign_in_link(lab.inside)))
            url = lab.inside.browser_url(service)
            work |= {f"{service} page `{path}`": partial(_get, browser, url + path) for path in paths}
        work |= {f"`lab {' '.join(words)}`": partial(lab.run, *words) for words in COMMANDS}
        (sales := Path(folder) / "sales.csv").write_text("day;amount\n" + "31.01.2025;12,50\n" * 10_000)
        work["`lab load`, 10,000 rows"] = partial(lab.run, "load", sales, "--table", "sales")
        work["`lab backup`"] = lambda: lab.run("backup", Path(folder) / f"{next(numbers)}.zip")
        return in_turns({name: partial(seconds, each) for name, each in work.items()}, runs)


def measure(lab: ThrowawayLab, runs: int) -> Iterator[Comparison]:
    lab.run("demo")
    small = _time_all(lab, runs)
    yield Comparison("the first `lab deploy`", [seconds(partial(lab.run, "deploy"))])
    models = {f"dbt/shop/models/many/model_{n}.sql": SMALL_MODEL % n for n in range(500)}
    dags = {f"dags/many_{n}.py": SMALL_DAG.format(name=f"many_{n}", edition="") for n in range(100)}
    with lab.edited({**models, **dags}):
        lab.run("dbt", "--engine", "postgres", "build")
        for month in range(1, 13):
            lab.run_dag("taxi_elt", source="sample", month=f"2018-{month:02}", rows=GROWN_ROWS)
        Airflow(lab.inside).wait_for_dag("many_99", seconds=300)
        for name, times in _time_all(lab, runs).items():
            yield Comparison(f"{name}, in a grown lab", times, "after the demo", small[name])
