import json
import uuid
import zipfile

import pytest

from elt_lab.throwaway import throwaway_lab

TRIPS = (
    "select color, source_month, count(*), sum(total_amount) from gold.fct_trips group by 1, 2 order by 1, 2"
)
HISTORY = "select snapshot_id from bronze.orders.snapshots order by committed_at"
OBJECTS = """
import boto3
for each in boto3.resource("s3").Bucket("student-dev").objects.filter(Prefix="raw/"):
    print(each.key, each.e_tag, each.last_modified, each.Object().metadata)
"""


def contents(lab):
    history = lab.sql(HISTORY, "--engine", "spark")
    oldest = lab.sql(f"select count(*) from bronze.orders version as of {history[0][0]}", "--engine", "spark")
    return (
        lab.sql(TRIPS),
        history,
        oldest,
        lab.python(OBJECTS).stdout,
        (lab.workspace / "my notes.md").read_text(),
    )


@pytest.fixture(scope="module")
def backup(lab, tmp_path_factory):
    lab.run_dag("taxi_elt", source="sample", month="2021-05", color="green", rows=2000)
    lab.run("sync", "taxi")
    file = tmp_path_factory.mktemp("backups") / "lab backup.zip"
    with lab.edited({"my notes.md": "kept"}):
        lab.run("backup", file)
        return file, contents(lab)


def assert_restores(lab, file, expected):
    own_file = f"dags/only_in_{uuid.uuid4().hex}.py"  # a backup also holds what earlier restores set aside
    (lab.workspace / own_file).write_text("# mine")
    lab.run("restore", file, "--yes")
    lab.__dict__.pop("variables", None)
    assert contents(lab) == expected
    assert [path.read_text() for path in lab.workspace.glob(f"before-restore-*/{own_file}")] == ["# mine"]
    assert " 0 rows" in lab.run("sync", "taxi").stdout
    lab.run_dag("taxi_elt", source="sample", month="2021-05", color="green", rows=2000)
    assert lab.sql(TRIPS) == expected[0]


@pytest.mark.slow
def test_a_backup_comes_up_in_a_new_lab_and_reset_then_empties_it(backup):
    with throwaway_lab(start=False, LAB_USER="somebody_else") as new:
        new.shell["DOCKER_HOST"] = f"unix://{new.workspace}/no-engine"
        assert_restores(new, *backup)

        files = {path: path.read_bytes() for path in new.workspace.glob("d*/*.py")}
        refusal = new.run("reset", check=False)
        assert refusal.returncode == 1 and "deletes every table" in refusal.stdout
        assert new.sql(TRIPS) == backup[1][0]
        new.run("reset", "--yes")
        assert not (new.inside.data / "postgres").exists() and not (new.inside.data / "minio").exists()
        assert files and files == {path: path.read_bytes() for path in files}


@pytest.mark.on_demand
def test_a_backup_moves_to_compose_and_postgres_17_and_back(backup, tmp_path):
    """Needs a Docker engine, and Postgres 15 as the native runtime's."""
    with throwaway_lab("compose") as compose:
        try:
            assert_restores(compose, *backup)
            assert compose.sql("show server_version_num")[0][0].startswith("17")
            compose.run("backup", tmp_path / "from-17.zip")
            expected = contents(compose)
        finally:
            compose.run("reset", "--yes")
    with throwaway_lab("native") as native:
        assert_restores(native, tmp_path / "from-17.zip", expected)
        assert native.sql("show server_version_num")[0][0].startswith("15")


@pytest.mark.slow
def test_a_backup_is_private_and_never_overwrites_a_file(lab, backup):
    assert backup[0].stat().st_mode & 0o077 == 0
    assert "already exists" in lab.run("backup", backup[0], check=False).stdout


def small_backup(file, format=1, extra="workspace/dags/a.py"):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("backup.json", json.dumps({"format": format, "user": "student", "made": "once"}))
        archive.writestr("data/identity.json", "{}")
        archive.writestr(extra, "some content")
    return file.read_bytes()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: small_backup(file)[:-30], "not a whole backup"),
        (lambda file: small_backup(file).replace(b"some content", b"some c0ntent"), "dags/a.py is damaged"),
        (lambda file: small_backup(file, extra="workspace/../a.py"), "not a whole backup"),
        (lambda file: small_backup(file, format=99), "has format 99"),
        (lambda file: b"<html>", "not a whole backup"),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_changes(tmp_path, damage, message):
    file = tmp_path / "backup.zip"
    file.write_bytes(damage(file))
    with throwaway_lab(start=False) as lab:
        before = sorted(lab.workspace.rglob("*"))
        result = lab.run("restore", file, "--yes", check=False)
        assert result.returncode == 1 and message in result.stdout
        assert sorted(lab.workspace.rglob("*")) == before


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"identity.json": '{"format": 99}'}, "has format 99"),
        ({"postgres/PG_VERSION": "15\n"}, "identity.json is missing"),
        (
            {
                "identity.json": '{"format": 1, "user": "student", "seed": "00"}',
                "postgres/PG_VERSION": "99\n",
            },
            "Postgres 99",
        ),
    ],
)
def test_data_that_this_lab_cannot_open_is_refused_untouched(files, message):
    stored = {f".lab/{name}": text for name, text in files.items()}
    with throwaway_lab(start=False) as lab, lab.edited(stored):
        result = lab.run("up", "--runtime", "native", check=False)
        assert result.returncode == 1 and message in result.stdout
        assert {name: (lab.workspace / name).read_text() for name in stored} == stored
        assert not (lab.inside.data / "minio").exists()
