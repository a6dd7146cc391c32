"""What a person can do with thread files from a project. Their code loads at first use."""

from typing import TYPE_CHECKING

from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace


def _share(w: "Workspace") -> None:
    from studio.ui.sharing.files import choose_where_to_share

    choose_where_to_share(w)


def _bring_in(w: "Workspace") -> None:
    from studio.ui.sharing.files import choose_what_to_bring_in

    choose_what_to_bring_in(w)


# fmt: off
SHARING_COMMANDS: "tuple[Command[Workspace], ...]" = (
    Command("share_thread", "Thread/one", "Share as a file…", _share, "",
            lambda w: w.sidebar.threads.current and w.session.step),
    Command("bring_in_thread", "File/open", "Bring in a shared thread…", _bring_in, "",
            lambda w: w.session.runner.graph),
)
# fmt: on
