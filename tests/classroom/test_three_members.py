"""A real hub, with three members at work at once, each in Chromium."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from elt_lab.classroom.classroom import Classroom
from elt_lab.runtimes.docker import docker
from tests.waiting import eventually

pytestmark = pytest.mark.on_demand

ROSTER = "\N{BYTE ORDER MARK}Name;Group\r\nJosé O'Neil;1\r\nAda.L;1\r\nanne-marie;2\r\n"
MODEL = "dbt/shop/models/marts/mine.sql"
# Prints whatever of another member's it can reach.
LOOK_AROUND = """
import os, socket

def reachable():
    found = [path for path in ("/var/run/docker.sock", "/class") if os.path.exists(path)]
    for port in (5432, 9000, 8000, 8080, 10000, 15002, 8888, 8886):
        with socket.socket() as probe:
            probe.settimeout(2)
            found += [port] if probe.connect_ex(("{address}", port)) == 0 else []
    return found
"""
LOOKING_DAG = """
from airflow.sdk import dag, task

@dag
def look_around():
    @task
    def look():
        assert reachable() == []
    look()

look_around()
"""


@pytest.fixture(scope="module")
def class_of_three(new_class):
    with new_class(files={"roster.csv": ROSTER}) as (lab, add):
        students = add("roster.csv")
        for student in students:
            student.sign_in()
        for student in students:
            student.wait_for_lab()
        yield lab, add, students


def container(lab, student):
    classroom = Classroom(lab.inside)
    return classroom.name_of(classroom.members.get(student.name))


def test_a_member_edits_a_model_triggers_a_dag_and_sees_only_their_own_result(class_of_three):
    lab, _, (jose, ada, _) = class_of_three
    page = jose.page
    jose.terminal(f"touch {MODEL}")
    page.goto(f"{jose.url}/jupyter/lab/tree/{MODEL}")
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.insert_text("select 'made by jose' as note from {{ ref('fct_orders') }} limit 1")
    page.keyboard.press("Control+s")
    eventually(lambda: "made by jose" in jose.terminal(f"cat {MODEL}"))

    jose.open("airflow")
    page.goto(f"{jose.url}/airflow/dags/shop_elt")
    page.get_by_role("button", name="Trigger").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
    page.wait_for_url(re.compile("/runs/"))
    expect(page.get_by_test_id("header-card").get_by_text("Success")).to_be_visible(timeout=600_000)

    query = "lab sql --engine spark --csv 'select note, current_catalog() from gold.mine'"
    assert "made by jose,jose_oneil_lake" in jose.terminal(query)
    assert "TABLE_OR_VIEW_NOT_FOUND" in ada.terminal(query)
    assert "No such file" in ada.terminal(f"cat {MODEL}")
    print(
        docker("stats", "--no-stream", "--format={{.Name}} {{.MemUsage}}", *Classroom(lab.inside).running())
    )


def test_every_page_opens_behind_the_one_sign_in_and_for_nobody_else(class_of_three):
    _, _, (jose, ada, _) = class_of_three
    ada.open("airbyte")
    expect(ada.page.get_by_role("link", name="taxi", exact=True).first).to_be_visible()
    for service in ("home", "jupyter", "airflow", "airbyte"):
        assert ada.page.goto(f"{jose.url}/{service}/").status == 403


def test_neither_terminal_nor_dag_code_reaches_another_member_or_the_engine(class_of_three):
    lab, _, (jose, ada, _) = class_of_three
    address = docker(
        "inspect", "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", container(lab, jose)
    )
    dag = "dags/look_around.py"
    with lab.edited({dag: LOOK_AROUND.format(address=address.strip()) + LOOKING_DAG}):
        lab.run("class", "handout", dag)
    look = "python -c 'import look_around; print(look_around.reachable())' | tail -1"
    assert jose.terminal(look).endswith("[8886]")  # his own door, so the probe does work
    assert ada.terminal(look).endswith("[]")
    assert "look_around succeeded" in ada.terminal("lab run look_around")


def test_a_member_who_runs_out_of_memory_does_not_disturb_the_others(class_of_three):
    _, _, (jose, ada, anne) = class_of_three
    assert anne.terminal("python -c 'b\"x\" * 5_000_000_000 * 1'; echo $?").endswith("137")
    for student in (jose, ada):
        assert "lab_ready succeeded" in student.terminal("lab run lab_ready")


def test_a_hub_restart_loses_nothing(class_of_three):
    lab, _, (_, ada, _) = class_of_three
    ada.terminal("echo kept > kept.txt")
    started = ("inspect", "--format={{.State.StartedAt}}", container(lab, ada))
    before = docker(*started)
    lab.run("class", "up")
    assert ada.terminal("cat kept.txt") == "kept"
    ada.page.context.clear_cookies()
    ada.sign_in(first_time=False)
    ada.wait_for_lab()
    assert docker(*started) == before


def test_a_handout_keeps_a_members_edits(class_of_three):
    lab, _, (jose, ada, _) = class_of_three
    with lab.edited({"notebooks/week2.md": "first"}):
        lab.run("class", "handout", "notebooks/week2.md")
    ada.terminal("printf mine > notebooks/week2.md")
    with lab.edited({"notebooks/week2.md": "second"}):
        assert "ada_l has their own version" in lab.run("class", "handout", "notebooks/week2.md").stdout
    assert ada.terminal("cat notebooks/week2.md notebooks/week2.md.new") == "minesecond"
    assert jose.terminal("cat notebooks/week2.md*") == "second"


def test_progress_shows_each_members_own_lessons(class_of_three):
    lab, _, (_, ada, _) = class_of_three
    ada.terminal("lab lesson start 1")
    rows = {
        row["name"]: row for row in csv.DictReader(io.StringIO(lab.run("class", "progress", "--csv").stdout))
    }
    assert rows["Ada.L"]["lesson_1"] == "started"
    assert rows["José O'Neil"]["lesson_1"] == "not started"
    assert re.search(r"ada_l +running", lab.run("class", "progress").stdout)


def test_there_is_no_sign_up(class_of_three):
    _, add, _ = class_of_three
    [newcomer] = add("Newcomer")
    for attempt in ({"username": "stranger"}, {"first_time": False}):
        newcomer.sign_in(**attempt)
        expect(newcomer.page.get_by_text("Invalid username or password")).to_be_visible()
    newcomer.sign_in(password="short")
    expect(newcomer.page.get_by_text("10 characters or more")).to_be_visible()
