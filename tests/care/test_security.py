import os
import shlex
import subprocess
import sys

import psutil
import psycopg2
import pytest

from elt_lab.processes import own_processes
from elt_lab.services.postgres_access import superuser
from elt_lab.throwaway import throwaway_lab
from lab_spark.bucket import s3_client
from tests.strangers import GUARDED_REQUESTS, is_refused


def listening(lab):
    sockets = (each for process in own_processes(lab.inside) for each in _sockets(process))
    return {each.laddr for each in sockets if each.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)}


def _sockets(process):
    try:
        return [each for each in process.net_connections("inet") if each.laddr and not each.raddr]
    except psutil.NoSuchProcess:
        return []


def test_the_demo_says_its_data_is_generated_and_how_to_load_a_real_month(demo):
    for text in (
        "generated",
        "taxi_elt succeeded",
        "shop_elt succeeded",
        "trips_by_zone",
        "lab run taxi_elt",
    ):
        assert text in demo


@pytest.mark.native
def test_every_port_is_on_loopback_and_accounted_for(lab, demo):
    addresses, named = listening(lab), set(lab.inside.record.ports.values())
    assert {address.ip for address in addresses} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert named <= {address.port for address in addresses}
    # Spark's driver opens two for itself, which `spark.authenticate` guards.
    assert len({address.port for address in addresses} - named) == 2


@pytest.mark.parametrize(("port", "method", "path"), GUARDED_REQUESTS)
def test_a_stranger_is_refused(lab, port, method, path):
    assert is_refused(lab, port, method, path)


@pytest.mark.parametrize("user", ["postgres", "student"])
def test_postgres_refuses_a_wrong_password(lab, user):
    with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
        psycopg2.connect(
            host="127.0.0.1", port=lab.inside.port("postgres"), user=user, password=user, dbname="dev"
        )


@pytest.mark.native
def test_secret_files_are_private(lab):
    for path in (lab.inside.data, lab.inside.data / "identity.json", lab.inside.sockets):
        assert path.stat().st_mode & 0o077 == 0


def secrets(lab):
    identity = lab.inside.identity
    logins = [identity.notebook, identity.jobs, identity.production]
    logins += map(identity.login, ("postgres", "airflow", "airbyte", "minio-root"))
    purposes = ("spark", "jupyter", "airflow/password", "airbyte/client-secret", "airbyte/page")
    return {
        identity.seed: "the seed",
        **{identity.secret(purpose): purpose for purpose in purposes},
        **{
            getattr(login, part): f"{login.name}'s {part}"
            for login in logins
            for part in ("password", "s3_key", "s3_secret")
        },
    }


def places_a_secret_could_leak_to(lab):
    data = lab.inside.data
    folders = [data / "logs", data / "airflow/logs", data / "cache/dbt", *lab.workspace.glob("dbt/*")]
    yield from (
        (path, path.read_bytes()) for folder in folders for path in folder.rglob("*") if path.is_file()
    )
    yield "the process list", subprocess.check_output(["ps", "-eww", "-o", "args"])
    with s3_client() as s3:
        for bucket in ("student-dev", "student-prod"):
            for each in s3.list_objects(bucket, recursive=True):
                yield each.object_name, s3.get_object(bucket, each.object_name).data
    with superuser(lab.inside, "airflow") as cursor:
        # Every table, with the rendered templates and XComs, but for the one that is meant to hold logins.
        cursor.execute("select relname from pg_stat_user_tables where relname <> 'connection'")
        for (table,) in cursor.fetchall():
            cursor.execute(f"select string_agg(each::text, '') from {table} as each")
            yield f"Airflow's {table}", (cursor.fetchone()[0] or "").encode()


@pytest.mark.native
def test_no_secret_is_in_a_log_a_process_list_a_template_an_artefact_or_a_bucket(lab, demo, signed_in):
    known, places = secrets(lab), dict(places_a_secret_could_leak_to(lab))
    assert any(str(place).endswith("manifest.json") for place in places)
    leaks = [
        (known[each], place)
        for place, content in places.items()
        for each in known
        if each.encode() in content
    ]
    assert leaks == []


@pytest.mark.on_demand
@pytest.mark.skipif(sys.platform != "linux", reason="needs a network namespace")
def test_a_first_start_and_the_demo_work_offline_and_try_no_outside_connection(lab):
    """With only loopback there, Linux counts each attempt to reach anything else, name look-ups too."""
    with throwaway_lab(start=False) as offline:
        command = shlex.quote(str(offline.command))
        script = f"""
            ip link set lo up
            trap "{command} down" EXIT
            {command} up --runtime native && {command} demo && grep ^Ip: /proc/net/snmp
        """
        unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        output = subprocess.run(
            [*unshare, "bash", "-ec", script],
            cwd=offline.workspace,
            env=offline.shell,
            capture_output=True,
            text=True,
        )
    assert output.returncode == 0, output.stdout + output.stderr
    names, counts = (line.split() for line in output.stdout.splitlines() if line.startswith("Ip:"))
    assert dict(zip(names, counts, strict=True))["OutNoRoutes"] == "0"
