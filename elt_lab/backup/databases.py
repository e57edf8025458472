"""Postgres's databases, as plain SQL: the one dump format that an older server can read too."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from zipfile import ZipFile

from elt_lab.lab import Lab
from elt_lab.services.postgres_access import superuser
from lab_spark import LabError

UNKNOWN_BEFORE_17 = b"SET transaction_timeout = 0;\n"


@contextmanager
def _client(lab: Lab, program: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    login = {
        "PGHOST": lab.host("postgres"),
        "PGPORT": str(lab.port("postgres")),
        "PGUSER": "postgres",
        "PGPASSWORD": lab.identity.login("postgres").password,
    }
    with tempfile.TemporaryFile("w+") as errors:
        with (
            suppress(BrokenPipeError),  # it stopped early, and `errors` says why
            subprocess.Popen(
                [lab.bin / program, *arguments],
                env=os.environ | login,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as process,
        ):
            yield process
        if process.wait():
            errors.seek(0)
            raise LabError(f"{program} failed:\n{errors.read()}")


def _portable(dump: Iterable[bytes]) -> Iterator[bytes]:
    in_rows = False
    for line in dump:
        if in_rows or line != UNKNOWN_BEFORE_17:
            yield line
        in_rows = line != b"\\.\n" if in_rows else line.endswith(b" FROM stdin;\n")


def save(lab: Lab, archive: ZipFile) -> None:
    with superuser(lab) as cursor:
        cursor.execute("SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'")
        names = [name for (name,) in cursor]
    for name in names:
        with (
            _client(lab, "pg_dump", "--create", "--clean", "--if-exists", name) as dump,
            archive.open(f"postgres/{name}.sql", "w", force_zip64=True) as saved,
        ):
            saved.writelines(_portable(dump.stdout or []))


def load(lab: Lab, archive: ZipFile) -> None:
    options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}", "postgres")
    for name in archive.namelist():
        if name.startswith("postgres/"):
            with _client(lab, "psql", *options) as psql, archive.open(name) as saved:
                assert psql.stdin
                shutil.copyfileobj(saved, psql.stdin)
