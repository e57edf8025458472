"""Spark's install, its restarts, and a lab without it."""

import statistics
import subprocess

import pytest

from elt_lab.install.jvm import JARS_LOCK, download_jars, ensure_java
from elt_lab.processes import own_processes
from elt_lab.runtimes import supervisor
from elt_lab.services.postgres_access import superuser
from elt_lab.throwaway import throwaway_lab
from lab_spark import LabError

BROKEN_JAVA = '#!/bin/sh\n[ "$1" = --version ] && echo "openjdk 25" && exit\necho "Java is broken"; exit 1\n'
NOTEBOOK = """
import sys
from lab_spark import lab_spark
for _ in sys.stdin:
    print(lab_spark().table("bronze.orders").count(), flush=True)
"""


@pytest.mark.slow
def test_a_jar_with_another_checksum_is_refused(lab, tmp_path):
    [smallest] = [line.split()[0] for line in JARS_LOCK.read_text().splitlines() if ":apache-client:" in line]
    (tmp_path / "jars.lock").write_text(f"{smallest} {'0' * 64}")
    with pytest.raises(LabError, match=r"apache-client-.*\.jar does not have the checksum"):
        download_jars(ensure_java(), tmp_path / "jars.lock", tmp_path)


@pytest.mark.slow
def test_a_stopped_spark_is_named_and_a_notebook_carries_on_once_it_is_back(lab):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        ["python", "-P", "-c", NOTEBOOK], env=lab.shell | lab.variables, **pipes
    ) as notebook:

        def count_orders():
            print(file=notebook.stdin, flush=True)
            return int(notebook.stdout.readline())

        before = count_orders()
        supervisor.control(lab.inside).stopProcess("spark")
        try:
            for command in (["sql", "--engine", "spark", "select 1"], ["dbt", "build"]):
                output = lab.run(*command, check=False).stdout
                assert "The spark service is not running.\nStart it with `lab up`." in output
        finally:
            lab.run("up")
        assert count_orders() == before > 0


@pytest.mark.on_demand
def test_the_lab_comes_up_when_spark_cannot_and_runs_the_demo_without_it(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "java").write_text(BROKEN_JAVA)
    (tmp_path / "bin" / "java").chmod(0o755)
    with throwaway_lab(start=False) as lab:
        lab.shell["JAVA_HOME"] = str(tmp_path)
        result = lab.run("up", "--runtime", "native", check=False)
        assert result.returncode
        assert "spark is not running." in result.stdout
        assert "Java is broken" in result.stdout
        assert [name for name, each in lab.status()["services"].items() if each["state"] != "ready"] == [
            "spark"
        ]

        with (lab.workspace / ".env").open("a") as settings:
            settings.write("LAB_SPARK=false\n")
        lab.run("up")
        assert "gold.orders_by_channel, on Postgres" in lab.run("demo").stdout
        assert "Registered adapter: postgres" in lab.run("dbt", "build").stdout


@pytest.mark.on_demand
def test_connections_threads_and_memory_are_level_after_100_builds(lab):
    [jvm] = [process for process in own_processes(lab.inside, "spark") if process.name() == "java"]
    samples = []
    for _ in range(100):
        lab.run("dbt", "build")
        with superuser(lab.inside) as cursor:
            cursor.execute("select from pg_stat_activity where application_name = 'spark'")
        samples.append((cursor.rowcount, jvm.num_threads(), jvm.memory_full_info().pss // 2**20))
        print(*samples[-1], flush=True)

    for measure in zip(*samples, strict=True):
        early, late = statistics.median(measure[20:40]), statistics.median(measure[80:])
        assert 0 < late <= early * 1.15
