"""`python -m tests.hardship.cut_edit MOMENT SIGNAL FILE...` edits the files, and signals itself part of the way.

The moments are just before the record is put in place, each file is, and the record is deleted.
"""

import os
import signal
import sys
from itertools import count
from pathlib import Path

from studio.source.change import FileChange, SourceChange
from studio.text.open_files import OpenFiles

if __name__ == "__main__":
    moment, name, *files = sys.argv[1:]
    moments = count()

    def cut(event, arguments):
        is_a_moment = event == "os.rename" or (event == "os.remove" and str(arguments[0]).endswith(".json"))
        if is_a_moment and next(moments) == int(moment):
            os.kill(os.getpid(), getattr(signal, name))

    sys.addaudithook(cut)
    OpenFiles().apply(SourceChange("Rename", tuple(FileChange(Path(file), b"old", b"new") for file in files)))
