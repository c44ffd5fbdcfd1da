"""A `command` that sleeps for as long as a simulated solver says, and a log of its runs.

Hundreds must run at once on a small machine, so the command is one line of bash. It sends its
arguments to a thread of this process, which works out the run, sleeps and answers. A run lasts from
that call to the answer, or until the command is killed; starting a process counts as idle time.
"""

import json
import select
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

CLIENT = 'exec 3<>/dev/tcp/127.0.0.1/$0; echo "$@" >&3; read -r answer <&3; echo "$answer"'


def parsed(word):
    name, text = word.split("=")
    with suppress(ValueError):
        return name, json.loads(text)
    return name, text


class Run(socketserver.StreamRequestHandler):
    def handle(self):
        start = time.monotonic()
        params = dict(map(parsed, self.rfile.readline().decode().split()))
        if not params:  # killed before it could ask
            return
        instance, seed, limit = map(params.pop, ("instance", "seed", "max_seconds"))
        result = self.server.task.run(params, instance, seed, limit)
        killed, _, _ = select.select([self.connection], [], [], result["seconds"])
        self.server.spans.append((start, time.monotonic()))
        if not killed:
            with suppress(ConnectionError):
                self.wfile.write(json.dumps(result).encode() + b"\n")


class Server(socketserver.ThreadingTCPServer):
    request_queue_size = 1024  # all workers call at once at the start


@contextmanager
def sleeping(task, spec):
    """The spec with a sleeping command for its `call`, and a list of each run's start and end."""
    with Server(("127.0.0.1", 0), Run) as server:
        server.task, server.spans = task, []
        heuristic = {key: it for key, it in spec["heuristics"]["tuned"].items() if key != "call"}
        names = ["instance", "seed", "max_seconds", *heuristic["params"]]
        port = str(server.server_address[1])
        heuristic["command"] = ["bash", "-c", CLIENT, port, *(f"{it}={{{it}}}" for it in names)]
        threading.Thread(target=server.serve_forever).start()
        try:
            yield spec | {"heuristics": {"tuned": heuristic}}, server.spans
        finally:
            server.shutdown()
