"""How long the commands keep a user waiting."""

import shutil
import subprocess
import sysconfig
import tempfile
import time
from statistics import median
from typing import Any


def _seconds(*arguments: str) -> float:
    program = shutil.which("plenary", path=sysconfig.get_path("scripts")) or "plenary"
    started = time.perf_counter()
    subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL if "--help" in arguments else None)
    return time.perf_counter() - started


def measure() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return {"help": median(_seconds("--help") for _ in range(9)), "book": _seconds("book", folder)}
