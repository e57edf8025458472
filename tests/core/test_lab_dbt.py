import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab_spark import LabError, lab_dbt
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("signed_in")


def test_it_says_who_runs_what_and_signs_in_with_the_jobs_login(project, capsys):
    project.write("models/who.sql", "select session_user::text as login")
    lab_dbt("build", project=project.name)
    output = capsys.readouterr().out
    assert "You are student, signed in as student_jobs." in output
    assert f"Project {project.name}: 3 files" in output
    assert "$ dbt build" in output and "PASS=1" in output and "dbt deps" not in output
    assert project.value("who") == "student_jobs"


def test_the_notebook_and_jobs_logins_replace_each_others_tables(lab, project):
    project.write("models/who.sql", "select session_user::text as login")
    lab_dbt("build", project=project.name)
    lab.bash(f"cd dbt/{project.name} && dbt build")
    assert project.value("who") == "student"
    lab_dbt("build", project=project.name)
    assert project.value("who") == "student_jobs"


def test_a_warm_run_sees_every_kind_of_change_at_once(project, monkeypatch):
    def built(**options):
        lab_dbt("build", project=project.name, **options)
        return project.value("answer")

    model = "select '{{ word() }} {{ var('v', 'unset') }} {{ env_var('PROBE', 'unset') }}' as answer"
    project.write("macros/word.sql", "{% macro word() %}one{% endmacro %}")
    project.write("models/answer.sql", model)
    assert built() == "one unset unset"
    project.write("macros/word.sql", "{% macro word() %}two{% endmacro %}")
    assert built() == "two unset unset"
    monkeypatch.setenv("PROBE", "set")
    assert built(vars={"v": "a $b; `c`"}) == "two a $b; `c` set"
    monkeypatch.delenv("PROBE")
    assert built() == "two unset unset"
    project.write("models/answer.sql", "select 'edited' as answer")
    assert built() == "edited"

    profile = (project.folder / "profiles.yml").read_text()
    project.write("profiles.yml", profile.replace(project.name, f"{project.name}_moved"))
    lab_dbt("build", project=project.name)
    assert project.lab.sql(f"select * from {project.name}_moved.answer") == [["edited"]]


def test_a_runs_artefacts_hold_its_own_metadata_and_nothing_of_an_earlier_run(project, monkeypatch):
    def metadata():
        lab_dbt("run", project=project.name)
        [results] = project.lab.inside.cache.glob(
            f"dbt/{project.name}/{project.name}/target/*/run_results.json"
        )
        return json.loads(results.read_bytes())["metadata"]

    project.write("models/one.sql", "select 1 as id")
    monkeypatch.setenv("DBT_ENV_CUSTOM_ENV_team", "blue")
    first = metadata()
    monkeypatch.delenv("DBT_ENV_CUSTOM_ENV_team")
    second = metadata()
    assert (first["env"], second["env"]) == ({"team": "blue"}, {})
    assert first["invocation_id"] != second["invocation_id"]


def test_a_rename_and_a_deletion_are_in_the_very_next_run(project, capsys):
    def models():
        lab_dbt("ls --output name --quiet", project=project.name)
        return capsys.readouterr().out.split("--quiet\n")[1].split()

    project.write("models/logs/first.sql", "select 1 as id")
    project.write("models/second.sql", "select 2 as id")
    assert models() == ["first", "second"]
    (project.folder / "models/logs/first.sql").rename(project.folder / "models/third.sql")
    (project.folder / "models/second.sql").unlink()
    assert models() == ["third"]


def test_packages_are_installed_when_they_change_and_only_then(project, tmp_path, capsys):
    def release(word):
        (tmp_path / "macros/word.sql").write_text(f"{{% macro word() %}}{word}{{% endmacro %}}")
        git = "git -c user.name=test -c user.email=test@example.invalid"
        script = f"git init -q && git add . && {git} commit -qm {word} && git tag {word}"
        subprocess.run(script, shell=True, check=True, cwd=tmp_path)
        project.write("packages.yml", f"packages:\n  - git: file://{tmp_path}\n    revision: {word}\n")

    def ran_deps():
        lab_dbt("build", project=project.name)
        return "$ dbt deps" in capsys.readouterr().out

    (tmp_path / "macros").mkdir()
    (tmp_path / "dbt_project.yml").write_text("name: words\n")
    project.write("models/answer.sql", "select '{{ words.word() }}' as answer")
    release("one")
    assert (ran_deps(), ran_deps(), project.value("answer")) == (True, False, "one")
    release("two")
    assert (ran_deps(), project.value("answer")) == (True, "two")


def test_a_failure_raises_and_shows_dbts_message(project, capsys):
    project.write("models/broken.sql", "select no_such_column")
    with pytest.raises(LabError, match="`dbt build` failed"):
        lab_dbt("build", project=project.name)
    assert 'column "no_such_column" does not exist' in capsys.readouterr().out


def test_a_selector_that_matches_nothing_is_an_error(project):
    project.write("models/answer.sql", "select 1 as answer")
    with pytest.raises(LabError, match="matches 'anwser'"):
        lab_dbt("build -s anwser", project=project.name)


def test_it_works_without_the_warm_server(project, monkeypatch):
    monkeypatch.delenv("LAB_DBT_SOCKET")
    project.write("models/answer.sql", "select 'cold' as answer")
    lab_dbt("build", project=project.name)
    assert project.value("answer") == "cold"


def test_two_runs_on_one_project_take_turns(project):
    project.write("models/slow.sql", "select 1 as id from pg_sleep(2)")
    with ThreadPoolExecutor() as pool:
        outputs = [run.stdout for run in pool.map(lambda _: project.dbt("build"), range(2))]
    assert sum("Waiting for another dbt run" in output for output in outputs) == 1
    assert all("PASS=1" in output for output in outputs)


@pytest.mark.native
def test_output_streams_and_killing_the_caller_stops_the_query(lab, project):
    project.write(
        "models/endless.sql", "select 1 as id from pg_advisory_xact_lock(4242) as held, pg_sleep(120)"
    )
    running = "select 1 from pg_locks where locktype = 'advisory' and objid = 4242"
    code = f"from lab_spark import lab_dbt; lab_dbt('build', project='{project.name}')"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as caller:
        assert any("START sql table model" in line for line in caller.stdout)
        eventually(lambda: lab.sql(running))
        caller.send_signal(signal.SIGKILL)
    eventually(lambda: not lab.sql(running), seconds=30)
    project.write("models/endless.sql", "select 1 as id")
    assert "PASS=1" in project.dbt("build").stdout


def test_importing_lab_spark_imports_nothing_heavy(lab):
    loaded = lab.python("import sys, lab_spark; print(*sys.modules)").stdout.split()
    assert "lab_spark" in loaded
    assert not {"dbt", "pyspark", "minio", "httpx", "pyarrow", "elt_lab", "lab_sync"} & set(loaded)
