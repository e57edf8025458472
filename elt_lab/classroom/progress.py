"""Each member's lessons, read from their volume."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ValidationError

from elt_lab.classroom.classroom import Classroom
from elt_lab.classroom.members import Member
from elt_lab.runtimes.docker import docker
from lab_spark import LabError

REPORT = ("timeout", "60", "sh", "-c", "cd /home/member/my_files && python -P -m elt_lab check --json")


class _Lesson(BaseModel):
    """Members can write anything in their volume, so only numbers and known words are taken from it."""

    number: int
    state: Literal["not started", "started", "passed"]


class _Report(BaseModel):
    lessons: list[_Lesson]


@dataclass(frozen=True)
class Progress:
    member: Member
    lab: Literal["running", "stopped", "never started", "unreadable"]
    lessons: dict[int, str]

    def numbers(self, state: str) -> list[int]:
        return [number for number, each in self.lessons.items() if each == state]


def class_progress(classroom: Classroom) -> list[Progress]:
    running = classroom.running()

    def read(member: Member) -> Progress:
        if not classroom.has_work(member):
            return Progress(member, "never started", {})
        try:
            report = _Report.model_validate_json(docker(*classroom.on_volume(member, *REPORT)))
        except LabError, ValidationError:
            return Progress(member, "unreadable", {})
        lessons: dict[int, str] = {lesson.number: lesson.state for lesson in report.lessons}
        return Progress(member, "running" if classroom.name_of(member) in running else "stopped", lessons)

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(read, classroom.members.all()))
