"""A process that holds runs to their limits, and kills whatever they or tuner leave behind.

It is a process of its own so that it is punctual whatever tuner's threads are doing, and so that it
can clean up after a SIGKILL. It runs as a script, and takes an order a line:

    adopt TREE PID                                  a process was started, with `MARK` set to TREE
    limit TREE TURN DEADLINE CPU_DEADLINE MEMORY    the limits of its present run
    end TREE                                        kill what is left of it
    ask TREE                                        answer with a line of JSON

The answer has the turn in which the tree was killed (0 if it was not), the run's status, the time
and the tree's CPU time then, and the time at which this process last got a SIGTERM.
"""

import json
import math
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

MARK = "TUNER_PROCESS"  # inherited, so it names a process's tree also after its parent has gone
CENSUS_SECONDS = 0.1  # between searches for new processes
CENSUS_SHARE = 0.05  # of a core, for more frequent searches
LOOK_SECONDS = 0.5  # between looks for a leader that has ended, whose children hold its output open
MEMORY_SECONDS = 0.05  # between looks at a run with a memory limit
SUSPENDED_SECONDS = 0.25  # a longer lapse of a clock's ticks was no mere wait for a core


def cpu_seconds_of(processes: Iterable[psutil.Process]) -> float:
    """Their CPU time, with that of the children whom they have waited for."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error, OSError):
            user, system, *children = process.cpu_times()[:4]
            own = user + system
            if sys.platform == "linux":  # psutil counts hundredths; this is clock_getcpuclockid(3)
                own = time.clock_gettime(~process.pid << 3 | 2)
            total += own + sum(children)
    return total


def kill_group(leader: int) -> None:
    with suppress(OSError):  # it has ended already
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


@dataclass(eq=False)
class WatchedTree:
    """A process that tuner started, and its descendants in whatever group or session."""

    leader: int
    members: dict[int, psutil.Process] = field(default_factory=dict)
    ended: bool = False
    turn: int = 0
    deadline: float = math.inf
    cpu_deadline: float = math.inf
    memory: float = math.inf
    next_look: float = 0.0
    cpu_seen: float = 0.0
    verdict: tuple[int, str, float, float] = (0, "", 0.0, 0.0)

    def look(self, now: float) -> str | None:
        """The status of a run that is past a limit. Otherwise this plans the next look."""
        if now >= self.deadline:
            return "timeout"
        wait = min(LOOK_SECONDS, self.deadline - now)
        if self.cpu_deadline < math.inf:
            before, self.cpu_seen = self.cpu_seen, cpu_seconds_of(self.members.values())
            if (rest := self.cpu_deadline - self.cpu_seen) <= 0:
                return "timeout"
            # A quarter of the rest, since it may be using several cores.
            wait = min(wait, max(rest / 4, 0.001 if self.cpu_seen > before else 0.01))
        if self.memory < math.inf:
            if self._uses_too_much_memory():
                return "memout"
            wait = min(wait, MEMORY_SECONDS)
        self.next_look = now + wait
        return None

    def _uses_too_much_memory(self) -> bool:
        if self._total("memory_info", "rss") <= self.memory:
            return False
        # Forked processes share pages, which only the slower measure counts once.
        is_shared = len(self.members) > 1 and sys.platform == "linux"
        return not is_shared or self._total("memory_full_info", "pss") > self.memory

    def _total(self, method: str, measure: str) -> int:
        total = 0
        for member in self.members.values():
            with suppress(psutil.Error):
                total += getattr(getattr(member, method)(), measure)
        return total

    def is_leaderless(self) -> bool:
        with suppress(psutil.Error, KeyError):
            leader = self.members[self.leader]
            return bool(leader.status() == psutil.STATUS_ZOMBIE and leader.num_threads() <= 1)
        return True

    def kill(self) -> None:
        if not self.ended:
            kill_group(self.leader)
        for member in self.members.values():
            with suppress(psutil.Error):
                member.kill()
        self.members.clear()
        self.ended = True


class Watchdog:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix  # of the names of our trees
        self._trees: dict[str, WatchedTree] = {}
        self._dismissed: set[str] = set()  # trees to forget, once nothing of them is left
        self._owners: dict[int, WatchedTree | None] = dict.fromkeys(psutil.pids())
        self._unseen: set[WatchedTree] = set()  # the shortest runs end before they need a look
        self._next_census = 0.0
        self._terminated_at = -math.inf

    def note_sigterm(self, *_: object) -> None:
        self._terminated_at = time.monotonic()

    def serve(self, inbox: "queue.SimpleQueue[bytes]") -> None:
        print(flush=True)
        is_over = False
        while not is_over:
            began = time.monotonic()
            looks = [tree.next_look for tree in self._trees.values() if not tree.ended]
            wait = max(min([self._next_census, *looks]) - began, 0)
            try:
                lines = [inbox.get(timeout=wait)]
            except queue.Empty:
                lines = []
            if (lapse := time.monotonic() - began - wait) > SUSPENDED_SECONDS:
                for tree in self._trees.values():
                    tree.deadline += lapse
            lines += [inbox.get() for _ in range(inbox.qsize())]
            is_over = b"" in lines
            for line in b"".join(lines).splitlines():
                self._obey(*line.decode().split())
            self._patrol()

    def _obey(self, order: str, name: str, *values: str) -> None:
        tree = self._trees.get(name) or WatchedTree(0)
        if order == "adopt":
            self._trees[name] = tree = WatchedTree(int(values[0]))
            tree.next_look = time.monotonic() + LOOK_SECONDS
            if parents := self._owners.get(tree.leader):  # the tree of the template that forked it
                parents.members.pop(tree.leader, None)
            self._owners[tree.leader] = tree
            self._unseen.add(tree)
        elif order == "limit":
            tree.turn = int(values[0])
            tree.deadline, tree.cpu_deadline, tree.memory = map(float, values[1:])
            is_measured = min(tree.cpu_deadline, tree.memory) < math.inf
            soon = time.monotonic() + 0.001 if is_measured else math.inf
            tree.next_look = min(tree.next_look, tree.deadline, soon)
            if tree.cpu_deadline < math.inf:
                self._next_census = min(self._next_census, soon + CENSUS_SECONDS / 10)
        elif order == "end":
            tree.ended = True  # tuner has killed its group, whose number may be another's by now
            tree.kill()
            self._dismissed.add(name)
        else:
            print(json.dumps([*tree.verdict, self._terminated_at]), flush=True)

    def _patrol(self) -> None:
        now = time.monotonic()
        if now >= self._next_census:
            self._census()
        for tree in list(self._trees.values()):
            if tree.ended or now < tree.next_look:
                continue
            self._find_leaders()
            if (status := tree.look(now)) or tree.is_leaderless():
                self._census()  # while its descendants still have their parents
                if status:
                    cpu_seconds = max(cpu_seconds_of(tree.members.values()), tree.cpu_seen)
                    tree.verdict = tree.turn, status, time.monotonic(), cpu_seconds
                tree.kill()

    def _census(self) -> bool:
        """Put new processes into their trees, and kill those of ended trees. True if any were."""
        self._find_leaders()
        began, alive = time.thread_time(), set(psutil.pids())
        for pid in self._owners.keys() - alive:
            if tree := self._owners.pop(pid):
                tree.members.pop(pid, None)
        for pid in alive - self._owners.keys():
            self._owner_of(pid)
        strays = [tree for tree in self._trees.values() if tree.ended and tree.members]
        for tree in strays:
            tree.kill()
        if not strays:  # else they may have started others just now
            for name in self._dismissed:
                self._trees.pop(name, None)
            self._dismissed.clear()
        # Work in a new process counts only once it is found, so short CPU limits need haste.
        is_urgent = any(tree.cpu_deadline < math.inf for tree in self._trees.values())
        affordable = (time.thread_time() - began) / CENSUS_SHARE
        wait = min(max(affordable, CENSUS_SECONDS / 10), CENSUS_SECONDS)
        self._next_census = time.monotonic() + (wait if is_urgent else CENSUS_SECONDS)
        return bool(strays)

    def _find_leaders(self) -> None:
        while self._unseen:
            if not (tree := self._unseen.pop()).ended:
                self._join(tree, tree.leader)

    def _owner_of(self, pid: int) -> WatchedTree | None:
        if pid in self._owners:
            return self._owners[pid]
        self._owners[pid] = tree = None
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if not (tree := self._owner_of(process.ppid())):
                name = process.environ().get(MARK, "")
                tree = self._trees.get(name)
                is_ours = name.startswith(self._prefix) or process.ppid() not in self._owners
                if not tree and (is_ours or process.ppid() == os.getppid()):
                    del self._owners[pid]  # the order to adopt it may be on its way
        if tree:
            self._join(tree, pid)
        return tree

    def _join(self, tree: WatchedTree, pid: int) -> None:
        with suppress(psutil.Error):
            tree.members[pid] = psutil.Process(pid)
            self._owners[pid] = tree

    def kill_all(self) -> None:
        self._census()
        for tree in self._trees.values():
            tree.kill()
        while self._census():
            pass


def main(prefix: str) -> None:
    watchdog = Watchdog(prefix)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, watchdog.note_sigterm)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        while news := os.read(0, 2**20):  # whole lines, since each is written at once
            inbox.put(news)
            time.sleep(0.002)  # waking for every line would slow the shortest runs
        inbox.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    try:
        with suppress(BrokenPipeError):  # tuner is gone
            watchdog.serve(inbox)
    finally:
        watchdog.kill_all()
    os._exit(0)
