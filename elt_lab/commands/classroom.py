"""`lab class`: a private lab for each member of a class, behind one JupyterHub."""

import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elt_lab.commands import app
from lab_spark import LabError

if TYPE_CHECKING:
    from elt_lab.classroom.classroom import Classroom

commands = typer.Typer(help="Give each member of a class a private lab.", no_args_is_help=True)
app.add_typer(commands, name="class")


def _classroom() -> Classroom:
    from elt_lab.classroom.classroom import Classroom
    from elt_lab.lab import find_lab

    return Classroom(find_lab())


@commands.command()
def up() -> None:
    """Start the hub, or restart it with changed settings. Running labs are left alone."""
    from elt_lab.classroom.hub import start_hub

    classroom = _classroom()
    start_hub(classroom)
    print(f"The class is at {classroom.plan['url']}. Add members with `lab class add`.")


@commands.command()
def down() -> None:
    """Stop the hub and every member's lab, keeping their data."""
    from elt_lab.classroom.hub import stop_class

    stop_class(_classroom())
    print("The class is stopped. Its data is kept.")


@commands.command()
def add(
    names: Annotated[list[str], typer.Argument(metavar="NAME... | ROSTER.csv")],
    new_code: Annotated[bool, typer.Option("--new-code", help="Replace these members' passwords.")] = False,
) -> None:
    """Add members, and print their one-time sign-in details as CSV."""
    from elt_lab.classroom.names import read_roster

    classroom = _classroom()
    given = []
    for name in names:
        is_file = name.lower().endswith((".csv", ".tsv", ".txt", ".xlsx")) or "/" in name
        given += read_roster(Path(name)) if is_file else [name]
    chosen = list(map(classroom.members.get, given)) if new_code else classroom.members.newcomers(given)
    classroom.require_hub()
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["name", "address", "username", "one_time_code"])
    for member in chosen:
        if not new_code:
            classroom.connect(member)
        output.writerow(
            [member.given, classroom.plan["url"], member.name, classroom.members.issue_code(member)]
        )
    if already := len(given) - len(chosen):
        print(
            f"{already} of them were members already. --new-code gives a member a new code.", file=sys.stderr
        )


@commands.command()
def remove(names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Archive members' files and data, then delete their labs."""
    classroom = _classroom()
    classroom.require_hub()
    for member in dict.fromkeys(map(classroom.members.get, names)):
        archive = classroom.remove(member)
        print(
            f"Removed {member.name}.", f"Their work is in {archive}." if archive else "They never signed in."
        )


@commands.command()
def progress(
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, with a column for each lesson.")] = False,
) -> None:
    """Show how far each member is in the course."""
    from elt_lab.classroom.progress import class_progress

    rows = class_progress(_classroom())
    lessons = sorted({number for row in rows for number in row.lessons})
    if as_csv:
        output = csv.writer(sys.stdout, lineterminator="\n")
        output.writerow(["name", "username", "lab", "passed", *(f"lesson_{number}" for number in lessons)])
        for row in rows:
            states = [row.lessons.get(number, "") for number in lessons]
            output.writerow([row.member.given, row.member.name, row.lab, len(row.numbers("passed")), *states])
        return
    print(f"{'member':<31}{'lab':<15}{'working on':<12}passed")
    for row in rows:
        started, passed = (" ".join(map(str, row.numbers(state))) or "-" for state in ("started", "passed"))
        print(f"{row.member.name:<31}{row.lab:<15}{started:<11} {passed}")


@commands.command()
def handout(paths: Annotated[list[Path], typer.Argument(metavar="PATH...", exists=True)]) -> None:
    """Give files or folders of this workspace to every member, now and future. Their edits are kept."""
    import shutil

    from elt_lab.runtimes.docker import docker
    from lab_spark.mirror import workspace_files

    classroom = _classroom()
    classroom.require_hub()
    workspace, files = classroom.lab.workspace, []
    for path in map(Path.resolve, paths):
        if workspace not in path.parents or path.relative_to(workspace).parts[0].startswith("."):
            raise LabError(
                f"{path} is not a file or folder of course material in {workspace}.", "Name one that is."
            )
        files += [
            file
            for file in workspace_files(path if path.is_dir() else path.parent)
            if file.is_relative_to(path)
        ]
    for file in files:
        copy = classroom.handouts / file.relative_to(workspace)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    for copy in classroom.handouts.rglob("*"):
        copy.chmod(0o755 if copy.is_dir() else 0o644)
    print(f"Handing out {len(files)} file(s).")
    deliver = ("python", "-P", "-m", "elt_lab.classroom.member_lab", "deliver")
    for member in filter(classroom.has_work, classroom.members.all()):
        for name in docker(*classroom.on_volume(member, *deliver, writable=True)).splitlines():
            print(f"  {member.name} has their own version, so the new one is {name}")
