"""The CPU time and memory of a command together with every process that it starts.

Spark's daemon never waits for its workers, so the system does not add their time to the command's. They are watched
instead, which misses at most the last SAMPLE_S of each.
"""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

GLOCAL = [sys.executable, "-m", "glocal"]
SAMPLE_S = 0.05
DECODER_MODULE = "glocal.extraction.child"


@dataclass
class Usage:
    wall_s: float = 0
    cpu_s: float = 0
    jvm_cpu_s: float = 0
    peak_mb: float = 0  # resident, of all the processes together; shared pages count once for each
    peak_task_mb: float = 0  # the same, of one decoding process and the worker that it serves


def measure(command):
    """Run a command to its end. It must succeed."""
    usage, started, waited_before = Usage(), time.perf_counter(), _waited_cpu_s()
    process = psutil.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    used_s, jvms, known = {}, set(), {process}
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            known.update(process.children(recursive=True))
        resident, decoders = {}, []
        for member in list(known):
            try:
                with member.oneshot():
                    used_s[member] = sum(member.cpu_times()[:2])
                    resident[member.pid] = member.memory_info().rss / 1e6
                    if member.name() == "java":
                        jvms.add(member)
                    elif DECODER_MODULE in member.cmdline():
                        decoders.append((member.pid, member.ppid()))
            except psutil.NoSuchProcess:
                known.remove(member)
        usage.peak_mb = max(usage.peak_mb, sum(resident.values()))
        usage.peak_task_mb = max([usage.peak_task_mb, *(resident[a] + resident.get(b, 0) for a, b in decoders)])
        time.sleep(SAMPLE_S)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    usage.wall_s = time.perf_counter() - started
    usage.cpu_s = max(sum(used_s.values()), _waited_cpu_s() - waited_before)  # both fall short, in different ways
    usage.jvm_cpu_s = sum(used_s[jvm] for jvm in jvms)
    return usage


def cpu_s(work):
    """Of a call in this process."""
    started = time.process_time()
    work()
    return time.process_time() - started


def _waited_cpu_s():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
