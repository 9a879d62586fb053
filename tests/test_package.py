"""The installed package, which in CI is also a wheel, against the source tree."""

from pathlib import Path

import polyir
from support.running import ROOT, source_files


def test_every_source_file_is_installed():
    installed = Path(polyir.__file__).parent
    wanted = [*source_files(), *source_files("*.h")]
    assert len(wanted) > 100
    places = [path.relative_to(ROOT).as_posix().removeprefix("polyir/") for path in wanted]
    assert [place for place in places if not (installed / place).exists()] == []
