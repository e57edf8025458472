"""The edit-run loop: a dbt build after an edit, and a saved DAG, in small and large workspaces."""

import itertools
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Comparison, Contender, in_turns, seconds
from benchmarks.stock_airflow import run_to_green, stock_airflow
from elt_lab.airflow_api import Airflow, AirflowApi
from elt_lab.throwaway import ThrowawayLab

EDITED = "models/marts/daily_orders.sql"
TIMED_DBT_DAG = """
import time
from airflow.sdk import dag, task
from lab_spark import lab_dbt

@dag(is_paused_upon_creation=False)
def timed_dbt():
    @task
    def build(dag_run=None):
        started = time.perf_counter()
        lab_dbt(dag_run.conf["command"], engine="postgres")
        print(f"lab_dbt took {time.perf_counter() - started}")
    build()

timed_dbt()
"""
SMALL_MODEL = "{{ config(schema='gold') }} select %d as n, count(*) as orders from {{ ref('stg_orders') }}"
SMALL_DAG = """
from airflow.sdk import dag, task

@dag(dag_id="{name}", description="{edition}")
def small():
    task(lambda: None, task_id="only")()

small()
"""


def _edit(project: Path) -> None:
    with (project / EDITED).open("a") as model:
        model.write("-- edited\n")


def _builds(lab: ThrowawayLab, command: str, runs: int) -> dict[str, list[float]]:
    airflow = Airflow(lab.inside)
    airflow.wait_for_dag("timed_dbt", seconds=60)

    def in_a_task() -> float:
        _edit(lab.workspace / "dbt/shop")
        run_id = airflow.trigger("timed_dbt", {"command": command})
        assert airflow.wait_for_run("timed_dbt", run_id) == "success"
        return float(re.findall(r"lab_dbt took ([\d.]+)", airflow.task_log("timed_dbt", run_id, "build"))[0])

    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(lab.workspace / "dbt", Path(scratch) / "dbt") / "shop"
        environment = lab.shell | lab.variables | {"LAB_ENGINE": "postgres"}

        def stock() -> float:
            _edit(project)
            words = ["dbt", *command.split()]
            return seconds(
                lambda: subprocess.run(words, cwd=project, env=environment, check=True, capture_output=True)
            )

        return in_turns({"ours": in_a_task, "stock": stock}, runs)


def _saving(airflow: AirflowApi, dags: Path, is_new: bool) -> Contender:
    """Seconds from the save until Airflow holds the code that the next trigger will run."""
    editions = itertools.count()

    def save() -> float:
        edition = f"{is_new}{next(editions)}"
        name = f"saved_{edition}" if is_new else "saved"
        (dags / f"{name}.py").write_text(SMALL_DAG.format(name=name, edition=edition))
        started = time.perf_counter()
        while edition not in [
            dag["description"] for dag in airflow.list_all("dags", "dags", dag_id_pattern=name)
        ]:
            time.sleep(0.1)
        return time.perf_counter() - started

    return save


def measure(lab: ThrowawayLab, runs: int) -> Iterator[Comparison]:
    baseline = "stock `dbt build` with partial parse"
    with lab.edited({"dags/timed_dbt.py": TIMED_DBT_DAG}):
        times = _builds(lab, "build", runs)
        what = '`lab_dbt("build")` in a task, after editing a model, Postgres'
        yield Comparison(what, times["ours"], baseline, times["stock"], "2.5x")

        with lab.edited({f"dbt/shop/models/many/model_{n}.sql": SMALL_MODEL % n for n in range(500)}):
            times = _builds(lab, "build -s daily_orders", runs)
            yield Comparison("the same for one model among 500", times["ours"], baseline, times["stock"])

    airflow, dags = Airflow(lab.inside), lab.workspace / "dags"
    with tempfile.TemporaryDirectory() as folder, stock_airflow(lab, Path(folder)) as stock:
        (Path(folder) / "saved.py").write_text(SMALL_DAG.format(name="saved", edition="first"))
        with stock.running() as theirs:
            theirs.wait_for_dag("saved", seconds=120)
            run_to_green(theirs, "saved")
            edits = in_turns({"stock": _saving(theirs, Path(folder), is_new=False)}, runs)["stock"]
            # Only once: stock Airflow looks for new files every 300 seconds.
            stock_times = {False: edits, True: [_saving(theirs, Path(folder), is_new=True)()]}
    for is_new, what in ((False, "an edited"), (True, "a new")):
        ours = in_turns({"ours": _saving(airflow, dags, is_new)}, runs)["ours"]
        yield Comparison(f"saving {what} DAG", ours, "stock Airflow", stock_times[is_new], "under 2 s")

    with lab.edited(
        {f"dags/many_{n}.py": SMALL_DAG.format(name=f"many_{n}", edition="") for n in range(100)}
    ):
        for n in range(100):
            airflow.wait_for_dag(f"many_{n}", seconds=300)
        ours = in_turns({"ours": _saving(airflow, dags, is_new=False)}, runs)["ours"]
        yield Comparison("saving an edited DAG among 100 files", ours, target="under 2 s")
