"""From a Python function, through a schedule, to HLS C++."""

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from polyir.frontend.streams import Stream as Stream
    from polyir.frontend.types import Fixed as Fixed
    from polyir.frontend.types import Int as Int
    from polyir.frontend.types import UFixed as UFixed
    from polyir.frontend.types import UInt as UInt
    from polyir.frontend.types import float16 as float16
    from polyir.frontend.types import float32 as float32
    from polyir.frontend.types import float64 as float64
    from polyir.frontend.types import index as index
    from polyir.frontend.types import int8 as int8
    from polyir.frontend.types import int16 as int16
    from polyir.frontend.types import int32 as int32
    from polyir.frontend.types import int64 as int64
    from polyir.frontend.types import uint8 as uint8
    from polyir.frontend.types import uint16 as uint16
    from polyir.frontend.types import uint32 as uint32
    from polyir.frontend.types import uint64 as uint64
    from polyir.hls.emitting import emit as emit
    from polyir.hls.emitting import write_project as write_project
    from polyir.hls.errors import ScheduleError as ScheduleError
    from polyir.hls.kernels import Kernel as Kernel
    from polyir.hls.kernels import kernel as kernel
    from polyir.hls.schedules import Schedule as Schedule
else:
    from polyir.support.lazy import lazy_exports

    _HOMES = {
        "polyir.frontend.streams": "Stream",
        "polyir.frontend.types": (
            "Fixed Int UFixed UInt float16 float32 float64 index"
            " int8 int16 int32 int64 uint8 uint16 uint32 uint64"
        ),
        "polyir.hls.emitting": "emit write_project",
        "polyir.hls.errors": "ScheduleError",
        "polyir.hls.kernels": "Kernel kernel",
        "polyir.hls.schedules": "Schedule",
    }
    __all__, __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
