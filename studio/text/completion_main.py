"""Answers requests for completions, one JSON line each. It is run by path.

It has a process of its own because jedi can think for seconds, and on a thread it would take the GIL from typing.
"""

import json
import re
import sys
from pathlib import Path

import jedi

_ENGINES_FOLDER = str(Path(__file__).parents[2])
_LANGGRAPH_IMPORT = re.compile(r"(?<=from )langgraph(?=[. ])")


def main(python: str, cache: str, root: str, *import_paths: str) -> None:
    jedi.settings.cache_directory = cache
    # By default jedi really imports a few modules by name, and the project may have one of that name.
    jedi.settings.auto_import_modules = []
    paths = [*import_paths, _ENGINES_FOLDER]
    project = jedi.Project(root, environment_path=python, added_sys_path=paths, load_unsafe_extensions=False)
    has_langgraph = bool(jedi.Script("import langgraph.graph", project=project).infer())
    for request in sys.stdin:
        path, source, line, column = json.loads(request)
        if not has_langgraph:
            # As the worker's import hook does. The padding keeps columns where they were.
            source = _LANGGRAPH_IMPORT.sub("   engine", source)
        try:
            names = [each.name for each in jedi.Script(source, path=path, project=project).complete(line, column)]
        except Exception:  # Inference fails in many ways on odd code, and then there is nothing to offer.
            names = []
        print(json.dumps(names), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
