import re

import pytest

from support.running import ROOT

PAGES = [
    p for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")] if "```python" in p.read_text()
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A page's examples hold their own assertions, and run as one script."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "page.py"
    script.write_text("".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
    assert "assert" in script.read_text()
    exec(compile(script.read_text(), str(script), "exec"), {"__name__": "page"})
