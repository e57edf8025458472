"""Airflow's unmodified Airbyte provider, in real DAG runs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from elt_lab.airflow_api import Airflow
from lab_sync.model import stable_id
from tests.sync.helpers import held, wait_until_blocked
from tests.waiting import eventually

DAGS = """
from airflow.providers.airbyte.operators.airbyte import AirbyteTriggerSyncOperator
from airflow.providers.airbyte.sensors.airbyte import AirbyteJobSensor
from airflow.sdk import DAG

where = {{"airbyte_conn_id": "{name}"}}
sync = where | {{"connection_id": "{uuid}", "wait_seconds": 0.2}}

with DAG("{name}_waiting"):
    AirbyteTriggerSyncOperator(task_id="sync", **sync)

with DAG("{name}_asynchronous"):
    started = AirbyteTriggerSyncOperator(task_id="sync", asynchronous=True, **sync)
    AirbyteJobSensor(task_id="wait", airbyte_job_id=started.output, poke_interval=0.2, **where)

with DAG("{name}_deferrable"):
    AirbyteTriggerSyncOperator(task_id="sync", deferrable=True, **sync)
"""

pytestmark = pytest.mark.native


@pytest.fixture
def stream(lab, service, files):
    stream = files(mode="full_refresh_append")
    stream.load("a", "id\n1\n")
    login = {"host": service.api_url, "login": "client", "password": service.secret}
    Airflow(lab.inside).upsert(
        "connections", [{"connection_id": stream.name, "conn_type": "airbyte", **login}]
    )
    dags = DAGS.format(name=stream.name, uuid=stable_id("connection", stream.name))
    with lab.edited({f"dags/{stream.name}.py": dags}):
        yield stream


def running_job(service):
    return eventually(lambda: service.api.get("jobs?status=running").json()["data"])[0]["jobId"]


def test_the_operator_waits_or_leaves_the_waiting_to_its_sensor(lab, stream):
    lab.run_dag(f"{stream.name}_waiting")
    lab.run_dag(f"{stream.name}_asynchronous")
    assert stream.count() == 3


@pytest.mark.slow  # The provider's trigger looks once a minute.
def test_the_deferred_operator_is_woken_by_the_triggerer(lab, service, stream):
    dag_id = f"{stream.name}_deferrable"
    with ThreadPoolExecutor() as pool:
        with held(service, stream.name):
            run = pool.submit(lab.run_dag, dag_id)
            running_job(service)
            path = f"dags/{dag_id}/dagRuns/~/taskInstances?state=deferred"
            eventually(lambda: Airflow(lab.inside).call("GET", path)["task_instances"])
        run.result()
    assert stream.count() == 2


def test_a_cancelled_sync_turns_the_task_red(lab, service, stream):
    with ThreadPoolExecutor() as pool, held(service, stream.name):
        run = pool.submit(lab.run_dag, f"{stream.name}_waiting", check=False)
        job_id = running_job(service)
        wait_until_blocked(service, job_id)
        service.api.delete(f"jobs/{job_id}")
        result = run.result()
    assert (result.returncode, "cancelled" in result.stdout.lower(), stream.count()) == (1, True, 1)
