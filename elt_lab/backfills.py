"""Starting a backfill, as Airflow's own form does, and following its runs in a terminal."""

import time
from contextlib import suppress
from datetime import datetime

from elt_lab.airflow_api import FINISHED, POLL_SECONDS, Airflow
from elt_lab.dag_runs import PARSE_SECONDS
from elt_lab.lab import Lab
from lab_spark import LabError


def run_backfill(lab: Lab, dag_id: str, first: datetime, last: datetime) -> None:
    airflow = Airflow(lab)
    dag = airflow.wait_for_dag(dag_id, PARSE_SECONDS)
    request = {
        "dag_id": dag_id,
        "from_date": first.isoformat(),
        "to_date": last.isoformat(),
        "reprocess_behavior": "completed",
        "max_active_runs": dag["max_active_runs"],
        "run_on_latest_version": True,
    }
    backfill = airflow.call("POST", "backfills", json=request)
    if dag["is_paused"]:
        airflow.unpause(dag_id)
        print(f"Unpaused {dag_id}, so its schedule now runs too.")
    link = f"{lab.browser_url('airflow')}/dags/{dag_id}/runs"
    print(f"Backfilling {dag_id}: {link}", flush=True)

    states = _follow(airflow, dag_id, first, last)
    # Airflow takes up to 30 s to see that a backfill is over, and refuses another until then.
    with suppress(LabError):  # it has seen it already
        airflow.call("PUT", f"backfills/{backfill['id']}/cancel")
    if not states:
        raise LabError(
            f"The schedule of {dag_id} has no date in that range.", "Check its start and end dates."
        )
    if failed := states.count("failed"):
        raise LabError(f"{failed} of {len(states)} runs failed.", f"Their logs are at {link}")


def _follow(airflow: Airflow, dag_id: str, first: datetime, last: datetime) -> list[str]:
    dates = {"logical_date_gte": first.isoformat(), "logical_date_lte": last.isoformat()}
    ended: dict[str, str] = {}
    while True:
        runs = airflow.list_all(f"dags/{dag_id}/dagRuns", "dag_runs", order_by="logical_date", **dates)
        for run in runs:
            if run["state"] in FINISHED and run["logical_date"] not in ended:
                ended[run["logical_date"]] = run["state"]
                print(f"  {run['logical_date']}  {run['state']}", flush=True)
        if len(ended) >= len(runs):
            return list(ended.values())
        time.sleep(2 * POLL_SECONDS)
