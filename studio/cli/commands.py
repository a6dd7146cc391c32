"""The commands. Each imports its code when it is called, so that `--help` does not wait for any."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import (
    Against,
    AsJson,
    GraphName,
    History,
    ProjectPath,
    Python,
    Table,
    ThreadId,
    text,
    text_option,
)
from studio.project.starters import PROJECT_TEMPLATES, Imports

app = typer.Typer(
    help="Edit, run and debug LangGraph projects. With a PROJECT and no command, or with neither, the window opens.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command("open")
def open_window(
    project: Annotated[Path | None, typer.Argument(metavar="[PROJECT]")] = None,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
) -> None:
    """Open the window. The word `open` may be left out."""
    from studio.cli.window import open_window

    raise typer.Exit(open_window(project, graph, python))


@app.command()
def run(
    project: ProjectPath,
    thread: ThreadId = None,
    input: Annotated[str | None, text_option(metavar="JSON", help="The input, in place of input.json.")] = None,
    resume: Annotated[str | None, text_option(metavar="JSON", help='An answer, or {"ID": answer} for several.')] = None,
    start: Annotated[str | None, text_option("--from", metavar="CHECKPOINT", help="Start a branch here.")] = None,
    edit: Annotated[str | None, text_option("--set", metavar="JSON", help="Set these state keys first.")] = None,
    preset: Annotated[
        str | None, text_option(metavar="NAME", help="Run with this preset, or with NAME@VERSION.")
    ] = None,
    context: Annotated[
        str | None, text_option(metavar="JSON", help="Set these keys of the context and config.")
    ] = None,
    recorded: Annotated[
        bool,
        typer.Option("--recorded", help="Reuse the thread's model and tool replies. Fail at a call that has none."),
    ] = False,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """Run a graph, or continue a thread."""
    from studio.cli.run import RunOptions, run_thread
    from studio.project.project import find_project

    options = RunOptions.parse(thread, input, resume, start, edit, recorded).configured(preset, context)
    raise typer.Exit(run_thread(find_project(project, python), graph, options, as_json))


@app.command()
def batch(
    project: ProjectPath,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The inputs, as .jsonl, .csv or .tsv.")] = None,
    stopped: Annotated[
        int | None, typer.Option("--continue", metavar="N", min=1, max=10**9, help="Run what is left of that batch.")
    ] = None,
    preset: Annotated[
        list[str] | None, text_option(metavar="NAME", help="Run with it. Give two to compare them.")
    ] = None,
    against: Against = None,
    output: Table = None,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="How many rows to run at once.")] = 4,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, help="The time limit for a row.")] = 300,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """Run a file of inputs, each in a thread of its own."""
    from studio.cli.batch import OutputOptions, continue_batch, run_batches
    from studio.errors import WrongCall
    from studio.project.project import find_project

    how = OutputOptions(against, output, as_json)
    if stopped and not (file or preset):
        raise typer.Exit(continue_batch(find_project(project, python), stopped, jobs, timeout, how))
    if stopped or not file:
        raise WrongCall("Give a file of inputs, or else --continue N, which keeps that batch's inputs and settings.")
    raise typer.Exit(run_batches(find_project(project, python), graph, file, preset or (), jobs, timeout, how))


@app.command()
def batches(
    project: ProjectPath,
    number: Annotated[int | None, typer.Argument(metavar="[N]", min=1, max=10**9, help="The batch to show.")] = None,
    against: Against = None,
    output: Table = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete it, but for the threads that were opened.")] = False,
    graph: GraphName = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """List the batches that have run, or show, compare, export or delete one."""
    from studio.cli.batch import OutputOptions, show_batches
    from studio.project.project import find_project

    show_batches(find_project(project), graph, number, delete, OutputOptions(against, output, as_json))


@app.command()
def history(
    project: ProjectPath,
    thread: ThreadId = None,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
    join: Annotated[bool, typer.Option("--join", help="Say that the shared history is this project's.")] = False,
    as_json: AsJson = False,
) -> None:
    """List threads, or one thread's checkpoints on all branches. PROJECT may also be a thread file."""
    from studio.cli.history import print_history
    from studio.project.project import find_project
    from studio.runner.sharing import is_thread_file

    if is_thread_file(project):
        from studio.cli.sharing import print_file_history

        print_file_history(project, thread, as_json)
    else:
        print_history(find_project(project, python), graph, thread, as_json, joins=join)


@app.command()
def share(
    project: ProjectPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A name that ends with .stepgraph.")],
    thread: Annotated[str | None, text_option(metavar="ID", help="The thread. Without it, the last that ran.")] = None,
    graph: GraphName = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """Save a thread, less its secrets, as a file that opens without the project."""
    from studio.cli.sharing import share
    from studio.project.project import find_project

    share(find_project(project), graph, thread, output, as_json)


@app.command("import")
def import_thread(
    project: ProjectPath,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="LangGraph's SQLite file or URL, or a thread file.")],
    thread: ThreadId = None,
    search: Annotated[str, text_option(metavar="TEXT", help="List only the threads with this in their id.")] = "",
    page: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="Which hundred threads to list.")] = 1,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """List the threads in a LangGraph database, or copy one into the project. The source is only read."""
    from studio.cli.importing import import_from, list_source
    from studio.project.project import find_project
    from studio.runner.sharing import is_thread_file

    found = find_project(project, python)
    if is_thread_file(Path(source)):
        from studio.cli.sharing import import_file

        import_file(found, graph, Path(source), thread, as_json)
    elif thread is None:
        list_source(source, search, page, as_json)
    else:
        import_from(found, graph, source, thread, as_json)


@app.command()
def export(
    project: ProjectPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .svg, .png, .dot, .mmd or .json.")],
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
) -> None:
    """Save the graph as a picture or as data."""
    from studio.cli.export import export_project
    from studio.project.project import find_project

    raise typer.Exit(export_project(find_project(project, python), graph, output))


@app.command()
def edit(
    project: ProjectPath,
    verb: Annotated[
        str, typer.Argument(metavar="EDIT", help="add-node, remove-node, rename-node, add-edge or remove-edge.")
    ],
    names: Annotated[
        list[str], typer.Argument(metavar="NODE...", parser=text, help="An edge may also use START and END.")
    ],
    diff: Annotated[bool, typer.Option("--diff", help="Show the change, and write nothing.")] = False,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
) -> None:
    """Change a graph's source, as the canvas does."""
    from studio.cli.edit import edit_project
    from studio.project.project import find_project

    edit_project(find_project(project, python), graph, verb, names, only_show=diff)


@app.command()
def check(project: ProjectPath, graph: GraphName = None, python: Python = None, _history: History = None) -> None:
    """Print the faults in a project's graphs."""
    from studio.cli.check import check_project
    from studio.project.project import find_project

    raise typer.Exit(check_project(find_project(project, python), graph))


@app.command()
def test(
    project: ProjectPath,
    save: Annotated[str | None, text_option(metavar="THREAD", help="Save this thread as a test.")] = None,
    thread: Annotated[str | None, text_option(metavar="ID", help="Replay this thread in place of the tests.")] = None,
    at: Annotated[str | None, text_option(metavar="CHECKPOINT", help="Take the thread's branch that has this.")] = None,
    name: Annotated[str | None, text_option("--name", metavar="NAME", help="The one test to run or to save.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Write the new result into each test that differs.")] = False,
    live: Annotated[bool, typer.Option("--live", help="Make calls that have no record, and use the network.")] = False,
    langgraph: Annotated[bool, typer.Option("--langgraph", help="Replay on LangGraph itself.")] = False,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
    as_json: AsJson = False,
) -> None:
    """Replay the saved tests or a thread on today's code, and show the first step that differs."""
    from studio.cli.testing import ReplayOptions, replay_in
    from studio.project.project import find_project

    options = ReplayOptions(save, thread, at, name, accept, live, langgraph)
    raise typer.Exit(replay_in(find_project(project, python), graph, options, as_json))


@app.command()
def serve(
    project: ProjectPath,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="With 0, any that is free.")] = 2024,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many runs to carry at once.")] = 256,
    allow_origin: Annotated[list[str] | None, typer.Option(metavar="URL", help="Let this site's pages call.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="SECTION", help="Serve without this part of the manifest, such as auth.")
    ] = None,
    graph: GraphName = None,
    python: Python = None,
    _history: History = None,
) -> None:
    """Serve LangGraph's HTTP API on this machine. Its key is STEPGRAPH_API_KEY."""
    from studio.cli.serve import ServeOptions, serve_project
    from studio.project.project import find_project

    serve_project(find_project(project, python), graph, ServeOptions(port, jobs, allow_origin or (), ignore or ()))


@app.command()
def versions(project: ProjectPath, as_json: AsJson = False, _history: History = None) -> None:
    """List the versions of the code that have run, with their runs, errors and tokens."""
    from studio.cli.versions import print_versions
    from studio.project.project import find_project

    print_versions(find_project(project), as_json)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    template: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(each.key for each in PROJECT_TEMPLATES)}.")
    ] = "blank",
    imports: Annotated[Imports, typer.Option(help="The package that the code imports.")] = "engine",
) -> None:
    """Start a project."""
    from studio.cli.new import start_project

    start_project(folder, template, imports)


@app.command("python")
def python_command() -> None:
    """Run Python, with langgraph imports served by the engine."""
