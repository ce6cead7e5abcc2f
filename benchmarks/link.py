"""`link.py PORT RATE`: SSH's proxy to a loopback port, carrying so many bytes a second back.

What the link has yet to carry queues in the socket, as it would in a router.
"""

import os
import socket
import sys
from contextlib import suppress
from threading import Thread
from time import sleep

PACKET = 1400
"""Bytes."""


def _carry_keys(server: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, PACKET):
            server.sendall(data)
    os._exit(0)


if __name__ == "__main__":
    port, rate = map(int, sys.argv[1:])
    server = socket.create_connection(("127.0.0.1", port))
    server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    Thread(target=_carry_keys, args=(server,), daemon=True).start()
    with suppress(OSError):
        while data := server.recv(PACKET):
            sleep(len(data) / rate)
            os.write(1, data)
