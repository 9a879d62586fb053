"""From a Python function, through a schedule, to HLS C++."""

TYPE_CHECKING = False  # `polyir emit` passes through here, and needs no kernels
if TYPE_CHECKING:
    from polyir.frontend.types import (
        Fixed,
        Int,
        UFixed,
        UInt,
        float16,
        float32,
        float64,
        index,
        int8,
        int16,
        int32,
        int64,
        uint8,
        uint16,
        uint32,
        uint64,
    )
    from polyir.hls.emitting import emit, write_project
    from polyir.hls.errors import ScheduleError
    from polyir.hls.kernels import Kernel, kernel
    from polyir.hls.schedules import Schedule

__all__ = [
    "Fixed",
    "Int",
    "Kernel",
    "Schedule",
    "ScheduleError",
    "UFixed",
    "UInt",
    "emit",
    "float16",
    "float32",
    "float64",
    "index",
    "int8",
    "int16",
    "int32",
    "int64",
    "kernel",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "write_project",
]

_HOMES = {
    "polyir.hls.emitting": ("emit", "write_project"),
    "polyir.hls.errors": ("ScheduleError",),
    "polyir.hls.kernels": ("Kernel", "kernel"),
    "polyir.hls.schedules": ("Schedule",),
    "polyir.frontend.types": (
        "Fixed",
        "Int",
        "UFixed",
        "UInt",
        "float16",
        "float32",
        "float64",
        "index",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
    ),
}


def __getattr__(name: str) -> object:
    from polyir.support.runtime import exported

    return exported(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
