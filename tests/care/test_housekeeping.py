import os

from elt_lab.airflow_api import Airflow
from elt_lab.housekeeping import remove_old_files, remove_old_runs
from elt_lab.lab import Lab


def test_only_the_newest_runs_of_a_dag_are_kept(lab):
    airflow = Airflow(lab.inside)
    made = [airflow.trigger("lab_ready", {}) for _ in range(3)]
    for run_id in made:
        airflow.wait_for_run("lab_ready", run_id)
    remove_old_runs(airflow, keep=2)
    assert {run["dag_run_id"] for run in airflow.list_all("dags/lab_ready/dagRuns", "dag_runs")} == set(
        made[1:]
    )


def test_old_logs_and_unused_stacks_go_and_recent_ones_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_SHARED_CACHE", str(tmp_path / "cache"))
    paths = {
        age: [
            tmp_path / f".lab/airflow/logs/dag_id=a/run_id={age}",
            tmp_path / f"cache/stack-{age}/.installed",
        ]
        for age in ("old", "new")
    }
    for logs, marker in paths.values():
        logs.mkdir(parents=True)
        marker.parent.mkdir(parents=True)
        marker.touch()
    for path in paths["old"]:
        os.utime(path, (0, 0))
    remove_old_files(Lab(tmp_path))
    assert [path.exists() for path in paths["old"] + paths["new"]] == [False, False, True, True]
    assert not (tmp_path / "cache/stack-old").exists()


def test_old_unpacked_releases_go_but_never_the_one_in_force(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_SHARED_CACHE", str(tmp_path / "cache"))
    releases = tmp_path / ".lab/cache/releases"
    for name in ("1-old", "2-old", "3-new"):
        (releases / name).mkdir(parents=True)
    for folder in releases.glob("*-old"):
        os.utime(folder, (0, 0))
    (releases / "current").symlink_to("2-old")
    remove_old_files(Lab(tmp_path))
    assert sorted(each.name for each in releases.iterdir()) == ["2-old", "3-new", "current"]
