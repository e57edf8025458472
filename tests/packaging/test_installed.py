"""The lab, installed outside the checkout into a clean environment."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from elt_lab.install.stack import uv
from elt_lab.starter import write_starter
from elt_lab.throwaway import throwaway_lab
from tests.containers import CHECKOUT, NO_INTERNET, require_engine, write_wheel

USES_EXTRA_PACKAGE = """
import extra
from airflow.sdk import dag, task

@dag
def uses_extra():
    @task
    def check():
        assert extra.ANSWER == 42
    check()

uses_extra()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed_command(wheel):
    environment = wheel.with_name("environment")
    uv("venv", "--python", sys.executable, environment)
    uv("pip", "install", "--python", environment, wheel)
    return environment / "bin" / "lab"


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_wheel_holds_only_the_three_packages_and_writes_the_whole_starter(
    wheel, installed_command, tmp_path
):
    top_level = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert top_level == {"elt_lab", "lab_spark", "lab_sync"}
    write_starter(tmp_path / "from-checkout")
    subprocess.run([installed_command, "init", "from-wheel"], cwd=tmp_path, check=True)
    assert files_in(tmp_path / "from-wheel") == files_in(tmp_path / "from-checkout")


@pytest.mark.on_demand
@pytest.mark.parametrize("runtime", ["compose", "native"])
def test_the_demo_and_an_extra_package_work_from_the_wheel(installed_command, runtime):
    if runtime == "compose":
        require_engine()
    with throwaway_lab(runtime, start=False, command=installed_command) as lab:
        (lab.workspace / "docker-compose.override.yml").write_text(NO_INTERNET)
        (lab.workspace / "requirements.txt").write_text(f"./{write_wheel(lab.workspace, 'extra').name}\n")
        (lab.workspace / "dags" / "uses_extra.py").write_text(USES_EXTRA_PACKAGE)
        lab.run("up", "--runtime", runtime)
        assert "shop_elt succeeded" in lab.run("demo").stdout
        lab.run_dag("uses_extra")
        assert lab.python("import extra; print(extra.ANSWER)").stdout == "42\n"
        other = "native" if runtime == "compose" else "compose"
        assert "lab backup" in lab.run("up", "--runtime", other, check=False).stdout


@pytest.mark.on_demand
def test_the_demo_passes_after_pip_installs_from_git_for_a_user_who_is_not_root():
    """From an empty home folder, so everything is downloaded."""
    system = f"/usr/local/bin:{os.defpath}"
    python = shutil.which("python3.15", path=system) or shutil.which("python3.14", path=system)
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
    script = f"""
        {python} -m venv environment && . environment/bin/activate
        pip install --quiet "git+file://$HOME/elt-lab"
        lab init mylab && cd mylab
        trap 'lab down' EXIT
        lab up --runtime native && lab demo
    """
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", CHECKOUT, f"{home}/elt-lab"], check=True)
        for path in [Path(home), *Path(home).rglob("*")] if user else []:
            os.chown(path, user["user"], user["group"])
        certificates = {name: value for name, value in os.environ.items() if "CERT" in name or "CA_" in name}
        shell = {"HOME": home, "PATH": os.defpath, "LAB_TLC_URL": "http://127.0.0.1:1", **certificates}
        result = subprocess.run(
            ["bash", "-ec", script], cwd=home, env=shell, capture_output=True, text=True, **user
        )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "shop_elt succeeded" in result.stdout
