"""A shared history takes every copy of its project, and refuses another project."""

import shutil

import pytest

from studio.bundled import EXAMPLES
from studio.errors import StepgraphError
from studio.project.project import find_project
from studio.runner.history.ownership import catalogue_for_running


@pytest.fixture
def copy_of(tmp_path, history_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
    return lambda example, folder: shutil.copytree(EXAMPLES / example, tmp_path / folder)


def is_admitted(folder):
    try:
        catalogue_for_running(find_project(folder)).close()
    except StepgraphError as error:
        assert "belongs to the project" in str(error)
        return False
    return True


def test_copies_share_a_history_as_the_code_changes(copy_of):
    desk, deployed = copy_of("counter", "desk"), copy_of("counter", "app")
    source = deployed / "graph.py"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n") + b"# A line that a later version has.\r\n")
    assert [is_admitted(each) for each in (desk, deployed, copy_of("chatbot", "other"))] == [True, True, False]

    (desk / "graph.py").write_text("".join(f"rewritten_from_nothing = {number}\n" for number in range(50)))
    redeployed = shutil.copytree(desk, desk.with_name("again"))
    assert [is_admitted(each) for each in (redeployed, desk, redeployed)] == [False, True, True]


@pytest.mark.parametrize(
    ("file", "form", "names"),
    [
        ("pyproject.toml", '[project]\nname = "{}"\n', ["support", "support", "billing"]),
        (
            ".git/config",
            '[remote "origin"]\n\turl = {}\n\tfetch = +refs/heads/*\n',
            [
                "git@example.com:team/support.git",
                "https://example.com/fork/support",
                "git@example.com:team/billing.git",
            ],
        ),
    ],
)
def test_two_projects_from_one_template_are_told_apart_by_name(copy_of, file, form, names):
    folders = [copy_of("counter", str(number)) for number in range(3)]
    for folder, name in zip(folders, names, strict=True):
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text(form.format(name))
    assert [is_admitted(each) for each in folders] == [True, True, False]


@pytest.mark.in_process
def test_another_project_is_neither_served_nor_run_until_it_is_said_to_be_the_same(copy_of, stepgraph):
    assert is_admitted(copy_of("chatbot", "support"))
    other = copy_of("counter", "billing")
    (inputs := other / "inputs.jsonl").write_text("{}")
    for command in (["serve", other, "--port", "0"], ["run", other, "--input", "{}"], ["batch", other, inputs]):
        refusal = stepgraph(*command)
        assert refusal.returncode == 1
        assert all(part in refusal.stderr for part in ("project support", "billing", "?schema=", "--join"))
    assert stepgraph("history", other, "--join").returncode == 0
    assert is_admitted(other)
