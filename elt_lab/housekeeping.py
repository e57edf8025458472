"""Keeps old runs, logs and installations from growing without bound. It runs at each start."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from elt_lab.airflow_api import FINISHED, AirflowApi
from elt_lab.lab import Lab
from elt_lab.settings import shared_cache

RUNS_KEPT_PER_DAG = 500
LOG_DAYS = 30
UNUSED_INSTALL_DAYS = 60


def remove_old_runs(airflow: AirflowApi, keep: int = RUNS_KEPT_PER_DAG) -> None:
    """The newest runs stay however old they are: a schedule goes on from its last run."""
    if airflow.call("GET", "dags/~/dagRuns", params={"limit": 1})["total_entries"] <= keep:
        return
    for dag in airflow.list_all("dags", "dags", exclude_stale=False):
        runs = airflow.list_all(f"dags/{dag['dag_id']}/dagRuns", "dag_runs", order_by="-run_after")
        for run in runs[keep:]:
            if run["state"] in FINISHED:
                airflow.delete_run(dag["dag_id"], run["dag_run_id"])


def remove_old_files(lab: Lab) -> None:
    logs = lab.data / "airflow" / "logs"
    for folder in _older_than(LOG_DAYS, [*logs.glob("dag_id=*/run_id=*"), *logs.glob("dag_processor/2*")]):
        shutil.rmtree(folder, ignore_errors=True)
    # A release is unpacked from the bucket again if it is needed.
    releases = lab.cache / "releases"
    for folder in _older_than(LOG_DAYS, releases.glob("*-*")):
        if folder != (releases / "current").resolve():
            shutil.rmtree(folder, ignore_errors=True)
    # Each new lock brings a new stack. Every start marks the one that it uses.
    for marker in _older_than(UNUSED_INSTALL_DAYS, shared_cache().glob("stack-*/.installed")):
        with suppress(OSError):  # in a container the cache is read-only
            marker.unlink()
            shutil.rmtree(marker.parent)


def _older_than(days: int, paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.stat().st_mtime < time.time() - days * 86_400]
