"""What a service is, whichever runtime runs it."""

import http.client
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from elt_lab.lab import Lab


def _nothing(lab: Lab) -> None:
    return None


@dataclass(frozen=True)
class Program:
    """One long-running process. Its set-up steps run at every start, so they must be safe to repeat."""

    name: str
    command: Callable[[Lab], list[str]]
    # Light enough for the `lab` command, which has none of the stack's libraries.
    answers: Callable[[Lab], bool]
    variables: Callable[[Lab], dict[str, str]] = lambda lab: {}
    needs: tuple[str, ...] = ()
    before_start: Callable[[Lab], None] = _nothing
    # Runs beside the program once it answers. The program is ready when this has returned.
    after_start: Callable[[Lab], None] = _nothing
    stop_signal: str = "TERM"

    def ready_marker(self, lab: Lab) -> Path:
        return lab.run / f"{self.name}.ready"

    def failure_note(self, lab: Lab) -> Path:
        return lab.run / f"{self.name}.failed"

    def is_ready(self, lab: Lab) -> bool:
        return self.ready_marker(lab).exists() and self.answers(lab)


@dataclass(frozen=True)
class Service:
    """What a user sees: one name, one address and one state, for one or more programs."""

    name: str
    programs: tuple[Program, ...]
    url: Callable[[Lab], str]
    # A link that signs a browser in, or None where the service has no such thing.
    sign_in_link: Callable[[Lab], str | None] = lambda lab: None
    # How to sign in where there is no link.
    sign_in_help: Callable[[Lab], str] = lambda lab: ""
    install: Callable[[Lab], None] = _nothing
    enabled: Callable[[Lab], bool] = lambda lab: True


def health_reply(url: str) -> bytes | None:
    """The body of a 200 reply, else None. Plain http.client keeps `lab status` quick to start."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc, timeout=5)
    try:
        connection.request("GET", address.path)
        reply = connection.getresponse()
        return reply.read() if reply.status == 200 else None
    except OSError, http.client.HTTPException:
        return None
    finally:
        connection.close()
