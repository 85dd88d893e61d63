"""Wall time, CPU time and peak memory of a whole command, start-up included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DRIFTGATE = Path(sys.executable).parent / "driftgate"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float
    output: str
    mb_over_time: Sequence[float] = ()

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.peak_mb:6.0f} MB"


def measure(
    command: Sequence[str | Path], repeats: int = 1, cwd: Path | None = None, exits: Collection[int] = (0,)
) -> Cost:
    """The fastest of `repeats` runs. The peak is that of the command's largest process."""
    return min((_run(command, cwd, exits) for _ in range(repeats)), key=lambda cost: cost.wall)


def measure_with_workers(command: Sequence[str | Path], cwd: Path, exits: Collection[int] = (0,)) -> Cost:
    """For `run` and `tick`, whose workers `measure` cannot see. All processes are sampled and summed.

    Each may lose its last tenth of a second, and memory that they share counts in each.
    """
    with tempfile.TemporaryFile("w+") as output:
        start, cpu, memory = time.perf_counter(), {}, []
        parent = psutil.Popen(command, cwd=cwd, stdout=output, stderr=output)
        while parent.poll() is None:
            memory.append(0.0)
            with suppress(psutil.Error):
                for process in (parent, *parent.children(recursive=True)):
                    with suppress(psutil.Error):
                        cpu[process.pid] = sum(process.cpu_times()[:2])
                        memory[-1] += process.memory_info().rss / 2**20
            time.sleep(0.1)
        output.seek(0)
        if parent.returncode not in exits:
            raise SystemExit(f"{' '.join(map(str, command))} exited {parent.returncode}:\n{output.read()}")
        return Cost(time.perf_counter() - start, sum(cpu.values()), max(memory), output.read(), memory)


def meets(label: str, figure: float, *, at_least: float | None = None, at_most: float | None = None) -> bool:
    """Prints a figure beside its target, and says whether it is met."""
    met = (at_least is None or figure >= at_least) and (at_most is None or figure <= at_most)
    target = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
    print(f"{'ok  ' if met else 'MISS'} {label}: {figure:.4g} (target: {target})")
    return met


def _run(command: Sequence[str | Path], cwd: Path | None, exits: Collection[int]) -> Cost:
    # On Linux a child's peak starts at its parent's, so a small go-between starts the command.
    with tempfile.NamedTemporaryFile() as figures:
        done = subprocess.run(
            [sys.executable, "-I", __file__, figures.name, *command], cwd=cwd, capture_output=True, text=True
        )
        if done.returncode not in exits:
            raise SystemExit(f"{' '.join(map(str, command))} exited {done.returncode}:\n{done.stderr}")
        return Cost(**json.load(figures), output=done.stdout)


def _go_between(figures: str, *command: str) -> int:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    cost = {
        "wall": time.perf_counter() - start,
        "cpu": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }
    Path(figures).write_text(json.dumps(cost))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_go_between(*sys.argv[1:]))
