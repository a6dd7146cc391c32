import re
from fnmatch import filter as matching
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_each_listed_difference_names_a_test_that_exists():
    files = list((ROOT / "tests").rglob("test_*.py"))
    defined = [name for file in files for name in re.findall(r"def (test_\w+)", file.read_text(encoding="utf-8"))]
    named = re.findall(r"`(test_[\w.*]+)`", (ROOT / "docs" / "compatibility.md").read_text(encoding="utf-8"))
    assert named
    assert [name for name in named if not matching([*defined, *(file.name for file in files)], name)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_program_runs():
    [program] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(program, names)
    assert names["graph"].get_state(names["thread"]).values == {"name": "Ada"}
