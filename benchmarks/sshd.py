"""A real OpenSSH server on loopback, with throw-away keys. The tests use it too."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.terminal import environment

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin:/usr/local/sbin")
ABSENT = "" if SSHD and shutil.which("ssh") else "OpenSSH's server and client are not installed"

_SERVER = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
DisableForwarding yes
PermitUserRC no
PidFile none
StrictModes no
"""
_CLIENT = """\
HostName 127.0.0.1
Port {port}
IdentityFile {folder}/user
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias throw-away
UserKnownHostsFile {folder}/known_hosts
BatchMode yes
LogLevel ERROR
"""


class Server(NamedTuple):
    folder: Path
    port: int

    def ssh(self, command: Sequence[object], terminal: bool = True, rate: int = 0) -> list[str]:
        """The command line that runs another one there. `rate` limits the bytes a second."""
        link = [sys.executable, Path(__file__).with_name("link.py"), self.port, rate]
        options = ["-t"] * terminal + ["-o", f"ProxyCommand={_quoted(link)}"] * bool(rate)
        variables = [f"{name}={text}" for name, text in environment().items() if name != "TERM"]
        remote = _quoted(["env", *variables, *command])
        return ["ssh", "-F", str(self.folder / "client"), *options, "server", remote]


@contextmanager
def serving() -> Iterator[Server]:
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Root's server insists on it.
    with TemporaryDirectory() as name:
        server = _prepared(Path(name))
        command = [str(SSHD), "-D", "-E", f"{name}/log", "-f", f"{name}/server"]
        with subprocess.Popen(command) as process:
            try:
                while not _listens(server.port):
                    if process.poll() is not None:
                        raise RuntimeError((server.folder / "log").read_text())
                yield server
            finally:
                process.terminate()


def _prepared(folder: Path) -> Server:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"throw-away {(folder / 'host.pub').read_text()}")
    for name, text in (("server", _SERVER), ("client", _CLIENT)):
        (folder / name).write_text(text.format(folder=folder, port=port))
    return Server(folder, port)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _quoted(words: Sequence[object]) -> str:
    return shlex.join(map(str, words))
