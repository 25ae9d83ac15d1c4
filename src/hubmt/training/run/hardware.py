"""Choose the device and the precision that suits it."""

import itertools
import json
import math
import os
import platform
import re
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import psutil
import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers
from accelerate.utils import gather_object, parse_flag_from_env

from hubmt.messages import HubmtError, count
from hubmt.training.recipe.defaults import CPU_THREAD_FLOPS, GPU_FLOPS
from hubmt.training.recipe.settings import Recipe

TRAINING_PACE = 0.6  # Of the speed of a bare product of matrices.
BF16_GAIN = 1.5  # In a whole step. A bare product gains far more.
EXCHANGES = itertools.count()


def use_cpu() -> bool:
    # Accelerate joins several CPU processes into one run only when it is told to use the CPU.
    if parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available():
        return True
    if (processes := int(os.environ.get("LOCAL_WORLD_SIZE", "1"))) > (
        gpus := torch.accelerator.device_count()
    ):
        raise HubmtError(
            f"{processes} processes were started on a machine with {count(gpus, 'GPU')}. Start one for each "
            "GPU, or set ACCELERATE_USE_CPU=true to train on the CPU."
        )
    return False


def highest_of_all(*values: Any) -> list[Any]:
    """Return the highest of each value over the processes, which all call this at the same point.

    They meet in the store by which they found each other. An exchange between GPUs would wait for each one's
    step to end, and a Gloo group listens under the machine's name, which on Debian no other can reach.
    """
    if (state := PartialState(cpu=use_cpu())).num_processes == 1:
        return list(values)
    world: Any = torch.distributed.group.WORLD
    store, turn, own = world.get_group_store(), next(EXCHANGES), state.process_index
    store.set(f"hubmt/{turn}/{own}", json.dumps(values))
    found = store.multi_get([f"hubmt/{turn}/{rank}" for rank in range(state.num_processes)])  # It waits.
    store.delete_key(f"hubmt/{turn - 1}/{own}")  # All have read it, or they would not be here.
    return list(map(max, *map(json.loads, found)))


def claim_cpu_cores() -> None:
    """Undo `accelerate launch`'s default of one thread where a single process trains on the CPU.

    With `--cpu` the launcher counts the cores itself, and any number that it passes on then stands.
    """
    launched = "ACCELERATE_DYNAMO_BACKEND" in os.environ and not parse_flag_from_env("ACCELERATE_USE_CPU")
    alone_on_cpu = use_cpu() and PartialState(cpu=True).num_processes == 1
    if launched and alone_on_cpu and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = psutil.cpu_count(logical=False) or 1
        allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else cores
        torch.set_num_threads(min(cores, allowed))


def rough_flops(asked: Recipe) -> float:
    """Guess how fast training will go. A run without `max_minutes` gets the same recipe on any CPU."""
    if PartialState(cpu=use_cpu()).device.type == "cpu":
        thread = measured_thread_flops(asked.precision) if asked.max_minutes else CPU_THREAD_FLOPS
        each = torch.get_num_threads() * thread
    else:
        each = GPU_FLOPS
    return sum(gather_object([each]))  # Machines may differ, and all must pick the same recipe.


def measured_thread_flops(precision: str) -> float:
    """CPUs differ severalfold. It is rounded, so that one machine nearly always picks one recipe."""
    left, right, repeats = torch.ones(2048, 256), torch.ones(256, 512), 5
    # On the CPU's own clock, which a busy moment slows less. The first products also wait for their memory.
    seconds = min(timeit.repeat(lambda: left @ right, number=repeats, repeat=4, timer=time.process_time))
    flops = TRAINING_PACE * repeats * 2 * left.numel() * right.size(1) / max(seconds, 1e-3)
    if precision != "fp32" and cpu_gains_from_bf16():
        flops *= BF16_GAIN
    return CPU_THREAD_FLOPS * 2 ** round(math.log2(flops / CPU_THREAD_FLOPS))


def free_memory() -> int:
    """Return the bytes that each process can count on. psutil does not see a container's limit."""
    state = PartialState(cpu=use_cpu())
    if state.device.type == "cuda":
        return min(gather_object([torch.cuda.mem_get_info(state.device)[0]]))
    free, limit = psutil.virtual_memory().available, Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (most := limit.read_text().strip()).isdecimal():
        free = min(free, int(most) - psutil.Process().memory_info().rss)
    return min(gather_object([free // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))]))


def choose_precision(asked: str, device: torch.device, fits_fp16: bool = True) -> str:
    # `accelerate launch` sets "no" whether or not anyone asked for it, so only a 16-bit type counts.
    launcher = os.environ.get("ACCELERATE_MIXED_PRECISION")
    precision = launcher if asked == "auto" and launcher in ("fp16", "bf16") else asked
    if precision == "fp16" and (device.type == "cpu" or not fits_fp16):
        raise HubmtError(
            ("fp16 needs a GPU, and this run is on a CPU. " if fits_fp16 else "T5 overflows in fp16. ")
            + ("Use --set precision=auto." if asked == "fp16" else "Launch with --mixed_precision no.")
        )
    if precision != "auto":
        return precision
    # Older GPUs and most CPUs accept bf16 too, but emulate it more slowly than the alternative.
    if device.type == "cuda":
        return (
            "bf16" if torch.cuda.get_device_capability(device) >= (8, 0) else "fp16" if fits_fp16 else "fp32"
        )
    return "bf16" if device.type == "cpu" and cpu_gains_from_bf16() else "fp32"


def cpu_gains_from_bf16() -> bool:
    """Intel's AVX-512 multiplies matrices in bf16 at half its fp32 rate. Only its AMX unit gains."""
    has = torch.cpu.get_capabilities().get
    return bool(has("avx512_bf16") and (has("amx_tile") or "AMD" in processor_name()))


def make_accelerator(recipe: Recipe, log_dir: Path, fits_fp16: bool) -> Accelerator:
    available = [str(tracker) for tracker in get_available_trackers()]
    if missing := [name for name in recipe.trackers if name not in available]:
        raise HubmtError(
            f"the tracker {missing[0]!r} is unknown or not installed (installed: "
            f"{', '.join(available) or 'none'}). Install its package, as in `pip install tensorboard`."
        )
    precision = choose_precision(recipe.precision, PartialState(cpu=use_cpu()).device, fits_fp16)
    # Accelerate holds the precision for the whole process; a notebook's next run may want another.
    # It has no public way to change it.
    AcceleratorState._reset_state()
    return Accelerator(
        cpu=use_cpu(),
        mixed_precision="no" if precision == "fp32" else precision,
        log_with=list(recipe.trackers) or None,
        project_dir=log_dir,
    )


def describe_hardware(accelerator: Accelerator) -> str:
    device = accelerator.device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    if device.type == "cpu":
        name = f"{processor_name()} CPU, {count(torch.get_num_threads(), 'thread')}"
    processes = f"{accelerator.num_processes} processes, each on " if accelerator.num_processes > 1 else ""
    return f"{processes}{name}, {accelerator.mixed_precision.replace('no', 'fp32')}"


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    match = re.search(r"^model name\s*: (.+)$", info.read_text() if info.exists() else "", re.MULTILINE)
    return match[1] if match else platform.machine()
