"""The Thread menu: threads, branches and comparisons."""

from typing import TYPE_CHECKING

from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _name_branch(w: "Workspace") -> None:
    w.bottom_tabs.setCurrentWidget(w.timeline)
    w.timeline.name_branch()


def _open_production_thread(w: "Workspace") -> None:
    from studio.ui.travel.production_window import ProductionWindow

    ProductionWindow(w, w.session)


# fmt: off
TRAVEL_COMMANDS = (
    _Work("open_production_thread", "File/open", "Open a production thread…", _open_production_thread, "",
          lambda w: w.session.runner.loaded),
    _Work("new_thread", "Thread/list", "New thread", lambda w: w.session.open_thread(None), "Ctrl+T", short_text="+"),
    _Work("search_threads", "Thread/list", "Find a thread", lambda w: w.sidebar.threads.begin_search(), "Ctrl+Shift+T",
          lambda w: w.session.listing.threads),
    _Work("rename_thread", "Thread/one", "Rename the thread…", lambda w: w.sidebar.threads.rename(), "",
          lambda w: w.sidebar.threads.current),
    _Work("duplicate_thread", "Thread/one", "Duplicate the thread", lambda w: w.sidebar.threads.duplicate(), "",
          lambda w: w.sidebar.threads.is_at_rest),
    _Work("delete_thread", "Thread/end", "Delete the thread…", lambda w: w.sidebar.threads.ask_to_delete(), "",
          lambda w: w.sidebar.threads.current and not w.session.holder),
    _Work("name_branch", "Thread/step", "Name the branch…", _name_branch, "", lambda w: w.session.step),
    _Work("compare", "Thread/step", "Compare…", lambda w: w.compare.choose_other(), "Ctrl+Shift+D",
          lambda w: w.session.step),
    _Work("own_graph", "Thread/step", "Draw the graph that this step ran on", lambda w: w.stage.show_own_graph(), "",
          lambda w: w.stage.has_own_graph, "Draw its own graph"),
)
# fmt: on
