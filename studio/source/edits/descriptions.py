"""What a change is called in the undo menu and in messages."""

from collections.abc import Sequence

from studio.source import edits as e

_WORDING: dict[type, str] = {
    e.AddNode: "Add node {name}",
    e.DuplicateNode: "Duplicate node {name}",
    e.RenameNode: "Rename node {name} to {new_name}",
    e.RemoveNode: "Remove node {name}",
    e.Paste: "Paste nodes",
    e.AddEdge: "Add edge {source} → {target}",
    e.RemoveEdge: "Remove edge {source} → {target}",
    e.ReconnectEdge: "Reconnect edge as {new_source} → {new_target}",
    e.InsertNode: "Insert {name} into {source} → {target}",
    e.MakeJoin: "Join edges into {target}",
    e.SplitJoin: "Split the join into {target}",
    e.AddRouter: "Add a router after {source}",
    e.RemoveRouter: "Remove the router after {source}",
    e.AddBranch: "Add branch {source} → {target}",
    e.RelabelBranch: "Relabel branch {source} → {target}",
    e.RetargetBranch: "Reconnect branch as {source} → {new_target}",
    e.RemoveBranch: "Remove branch {source} → {target}",
    e.SetEntryPoint: "Start at {target}",
    e.SetConditionalEntry: "Start with a router",
    e.SetRetry: "Set retry of {name}",
    e.SetCache: "Set cache of {name}",
    e.SetDefer: "Set defer of {name}",
    e.AddKey: "Add key {name}",
    e.RenameKey: "Rename key {name} to {new_name}",
    e.RetypeKey: "Set type of {name}",
    e.SetReducer: "Set reducer of {name}",
    e.RemoveKey: "Remove key {name}",
}


def describe(edits: Sequence[e.Edit]) -> str:
    match edits:
        case [edit] | [e.AddNode() as edit, e.AddEdge() | e.InsertNode() | e.AddBranch()]:
            return _WORDING[type(edit)].format_map(vars(edit))
    are_removals = all(isinstance(edit, e.RemoveNode | e.RemoveEdge | e.RemoveBranch) for edit in edits)
    return f"{'Remove' if are_removals else 'Change'} {len(edits)} items"
