"""What a harness runs as its hook: `hook.py SOCKET [--hold | PAYLOAD]`.

The payload is on standard input unless it is given. `--hold` marks a hook that may wait for an answer.

It runs many times a turn, from a copy in the state folder, so it stands alone and imports only built-in
modules: `socket` and `json` would double its time. Without a sidecar it is silent and approves nothing.
Unless it is held, it leaves after a second. A sidecar that was only slow still reads what it had sent.
"""

import _thread
import binascii
import sys
import time

LARGEST_PAYLOAD = 12_000_000
# A held hook that loses the sidecar tries this long to get its ask back.
RETRY_EVERY, RETRIES = 0.1, 1200
# Any other waits this many ticks for its reply, and one more for each megabyte.
TICK, TICKS = 0.1, 10
_PARAMS = b'{"token":"%b","id":"%b","payload":"%b","again":%b}'
REQUEST = b'{"jsonrpc":"2.0","id":1,"method":"hook","params":%b}' % _PARAMS


if sys.platform == "win32":
    import os as system

    if __package__:
        from callboard.frontends.hook.hook_pipe import connect
    else:
        sys.path.append(system.path.dirname(__file__))  # noqa: PTH120
        from hook_pipe import connect  # type: ignore[import-not-found, no-redef]

    TOKEN = system.getenv("CALLBOARD_TOKEN", "").encode()
else:
    import _socket
    import posix as system

    TOKEN = system.environ.get(b"CALLBOARD_TOKEN", b"")

    def connect(path: str) -> _socket.socket:
        # Whoever else made this folder must get neither the token nor a say.
        if system.stat(path).st_uid != system.getuid():
            raise PermissionError
        (sock := _socket.socket(_socket.AF_UNIX)).connect(path)
        return sock


def call(path: str, request: bytes) -> bytes | None:
    """The reply, which is empty if the sidecar went away. None if there is no sidecar."""
    try:
        sock = connect(path)
    except OSError:
        return None
    reply = b""
    try:
        sock.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(request), request))
        while chunk := sock.recv(1 << 16):
            reply += chunk
            while (parts := reply.partition(b"\r\n\r\n"))[1] and len(parts[2]) >= int(parts[0][15:]):
                length = int(parts[0][15:])
                if parts[2].startswith(b'{"jsonrpc":"2.0","id":'):
                    return parts[2][:length]
                reply = parts[2][length:]
    except OSError:
        pass
    finally:
        sock.close()
    return b""


def leave_after(ticks: int) -> None:
    """Time in which this process was itself stopped counts as one tick."""
    for _ in range(ticks):
        time.sleep(TICK)
    system._exit(0)


def main() -> None:
    holds = sys.argv[2:] == ["--hold"]
    payload = sys.argv[2].encode(errors="replace") if sys.argv[2:] and not holds else sys.stdin.buffer.read()
    if not TOKEN.translate(None, b"._-").isalnum():
        return
    if len(payload) > LARGEST_PAYLOAD:
        # The sidecar logs it, and the terminal still shows any dialog.
        payload = b"too large: %d bytes" % len(payload)
    run_id = binascii.hexlify(system.urandom(8))
    request = REQUEST % (TOKEN, run_id, binascii.b2a_base64(payload, newline=False), b"false")
    if not holds:
        _thread.start_new_thread(leave_after, (TICKS + (len(request) >> 20),))
    if (reply := call(sys.argv[1], request)) is None:
        return
    parent = system.getppid()
    for _ in range(RETRIES):
        if reply or not holds or system.getppid() != parent:
            break
        time.sleep(RETRY_EVERY)
        reply = call(sys.argv[1], REQUEST % (TOKEN, run_id, b"", b"true"))
    output = (reply or b"").partition(b'"result":{"output":"')[2].partition(b'"')[0]
    sys.stdout.buffer.write(binascii.a2b_base64(output))


if __name__ == "__main__":
    main()
