import os
import random
import shutil
import signal
import subprocess

import pytest

from elt_lab.processes import own_processes
from elt_lab.services import PROGRAMS
from elt_lab.throwaway import throwaway_lab
from tests.care.faults import survive
from tests.waiting import eventually

VICTIMS = [*PROGRAMS, "supervisor"]
KILLS_A_ROUND = 4
GREEN_MONTH = {"source": "sample", "color": "green", "month": "2020-02", "rows": 30_000}


def interrupt(lab, when, **variables):
    """Press Ctrl-C during `lab up`, as soon as `when()`."""
    with subprocess.Popen(
        [lab.command, "up", "--runtime", "native"],
        cwd=lab.workspace,
        env=lab.shell | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as up:
        eventually(when, seconds=300)
        os.killpg(up.pid, signal.SIGINT)
        output = up.communicate()[0]
    assert up.returncode != 0 and "Traceback" not in output, output


@pytest.fixture(scope="module")
def battered():
    """A lab of its own, whose very first start was interrupted."""
    with throwaway_lab(start=False) as lab:
        interrupt(lab, (lab.workspace / ".lab/run/supervisor.pid").exists)
        lab.run("up")
        yield lab


@pytest.mark.slow
def test_a_rerun_is_exact_after_a_few_kills(battered, tmp_path):
    survive(battered, tmp_path, seed=0, victims=["airbyte", "spark", "postgres", "supervisor"])


@pytest.mark.on_demand
@pytest.mark.parametrize("seed", range(1, 14))
def test_a_rerun_is_exact_after_any_kills(battered, tmp_path, seed):
    """13 rounds of 4, dealt from shuffled packs, so that every program is killed at least three times."""
    pack, hand = divmod(seed - 1, len(VICTIMS) // KILLS_A_ROUND + 1)
    order = random.Random(pack).sample(VICTIMS, len(VICTIMS)) * 2
    survive(battered, tmp_path, seed, order[hand * KILLS_A_ROUND :][:KILLS_A_ROUND])


@pytest.mark.slow
def test_one_up_recovers_from_a_power_cut_and_a_lost_dotenv(battered):
    battered.run("sql", "create table kept as select 42 as answer")
    for process in own_processes(battered.inside):
        os.kill(process.pid, signal.SIGKILL)
    assert (battered.inside.data / "postgres/postmaster.pid").exists()
    # After a restart, the id in a stale file may belong to anybody.
    with subprocess.Popen(["sleep", "600"]) as stranger, battered.edited({".env": None}):
        try:
            (battered.inside.run / "supervisor.pid").write_text(str(stranger.pid))
            battered.shell["LAB_TLC_URL"] = "http://127.0.0.1:1"
            battered.run("up")
            assert stranger.poll() is None
        finally:
            stranger.kill()
    assert battered.sql("select * from kept") == [["42"]]


@pytest.mark.on_demand
def test_an_interrupted_first_install_starts_again(tmp_path):
    with throwaway_lab(start=False, LAB_SPARK="false") as lab:
        lab.shell["LAB_SHARED_CACHE"] = str(tmp_path / "cache")
        interrupt(lab, lambda: list(tmp_path.glob("cache/stack-*/lib/*/site-packages/airflow")))
        assert not list(tmp_path.glob("cache/stack-*/.installed"))
        lab.run("up", "--runtime", "native")
        lab.run_dag("taxi_elt", **GREEN_MONTH)
    shutil.rmtree(tmp_path / "cache")


@pytest.mark.on_demand
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk")
def test_a_full_disk_is_named_and_nothing_is_lost():
    with throwaway_lab(start=False, LAB_SPARK="false") as lab:
        disk = lab.workspace / ".lab"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "tmpfs", disk], check=True)
        try:
            lab.run("up", "--runtime", "native")
            lab.run_dag("taxi_elt", **GREEN_MONTH)
            totals = "select count(*), sum(total_amount) from gold.fct_trips where source_month = '2020-02'"
            before, next_month = lab.sql(totals), GREEN_MONTH | {"month": "2020-03"}

            with pytest.raises(OSError, match="No space left"):
                (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).total))
            subprocess.run(
                ["timeout", "30", lab.command, "run", "taxi_elt"], cwd=lab.workspace, env=lab.shell
            )
            assert "disk is full" in lab.run("up", check=False).stdout

            (disk / "filler").unlink()
            lab.run("up")
            lab.run_dag("taxi_elt", **next_month)
            assert lab.sql(totals) == before
            assert lab.sql(totals.replace("2020-02", "2020-03"))[0][0] == "30000"
        finally:
            lab.run("down")
            subprocess.run(["umount", disk], check=True)
