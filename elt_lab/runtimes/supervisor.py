"""supervisord, which keeps the native runtime's programs running."""

import http.client
import shlex
import socket
import xmlrpc.client
from typing import Any

from elt_lab.environment import base_environment
from elt_lab.install.stack import stack_python
from elt_lab.lab import Lab
from elt_lab.services.definition import Program

SERVER = """\
; Written by `lab up` for settings {fingerprint}.
[supervisord]
logfile=%(here)s/../logs/supervisor.log
logfile_maxbytes=1MB
logfile_backups=1
pidfile=%(here)s/supervisor.pid
childlogdir=%(here)s
umask=022

[unix_http_server]
file={sockets}/supervisor.sock

[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface
"""
PROGRAM = """
[program:{name}]
command={python} -P -m elt_lab.serve {name}
environment={tag_variable}="{tag}"
priority={priority}
autorestart=true
startsecs=0
stopsignal={stop_signal}
stopwaitsecs=20
killasgroup=true
redirect_stderr=true
stdout_logfile=%(here)s/../logs/{name}.log
stdout_logfile_maxbytes=5MB
stdout_logfile_backups=1
"""


def config_text(lab: Lab, programs: list[Program], fingerprint: str) -> str:
    from elt_lab.processes import TAG_VARIABLE, tag

    python = shlex.quote(str(stack_python())).replace("%", "%%")
    sections = [
        PROGRAM.format(
            name=program.name,
            python=python,
            tag_variable=TAG_VARIABLE,
            tag=tag(lab, program.name),
            priority=order,
            stop_signal=program.stop_signal,
        )
        for order, program in enumerate(programs)
    ]
    return SERVER.format(fingerprint=fingerprint, sockets=lab.sockets) + "".join(sections)


def start(lab: Lab) -> None:
    from elt_lab.processes import TAG_VARIABLE, tag
    from elt_lab.shell import run

    environment = base_environment(lab) | {TAG_VARIABLE: tag(lab, "supervisor")}
    command = [
        str(stack_python()),
        "-P",
        "-m",
        "supervisor.supervisord",
        "-c",
        str(lab.run / "supervisor.conf"),
    ]
    run(*command, "--directory", lab.workspace, env=environment, cwd=lab.workspace)


class _SocketTransport(xmlrpc.client.Transport):
    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(self._path)
        return connection


def control(lab: Lab) -> Any:
    """supervisord's XML-RPC interface. Calls raise OSError when it is not running."""
    transport = _SocketTransport(str(lab.sockets / "supervisor.sock"))
    return xmlrpc.client.ServerProxy("http://localhost", transport).supervisor


def process_table(lab: Lab) -> dict[str, dict[str, Any]]:
    """What supervisord knows of each program; empty when it is not running."""
    try:
        return {process["name"]: process for process in control(lab).getAllProcessInfo()}
    except OSError, xmlrpc.client.Fault:
        return {}
