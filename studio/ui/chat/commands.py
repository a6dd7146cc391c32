"""The conversation's commands. With no message selected, each is for the last one that it fits."""

from typing import TYPE_CHECKING

from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

MESSAGE_MENU = ("copy_message", "copy_conversation", "rewrite_message", "regenerate")


def _write_message(workspace: "Workspace") -> None:
    workspace.side.bring_forward(workspace.chat)
    workspace.chat.box.setFocus()


def _attach_image(workspace: "Workspace") -> None:
    _write_message(workspace)
    workspace.chat.composer.choose_image()


def _flip(key: str, text: str, keys: str, by: int) -> "Command[Workspace]":
    return Command(
        key,
        "Thread/Chat",
        text,
        lambda w: w.chat.flip(w.chat.fork_in_view, by),
        keys,
        lambda w: w.chat.controller.can_flip(w.chat.fork_in_view, by),
    )


# fmt: off
CHAT_COMMANDS: "tuple[Command[Workspace], ...]" = (
    Command("write_message", "Thread/Chat", "Write a message", _write_message, "Ctrl+Shift+M",
            lambda w: w.chat.controller.input),
    Command("attach_image", "Thread/Chat", "Attach an image…", _attach_image, "", lambda w: w.chat.controller.input),
    Command("rewrite_message", "Thread/Chat", "Edit your message and send it again",
            lambda w: w.chat.rewrite(w.chat.subject("human")), "Alt+Up",
            lambda w: w.chat.subject("human") is not None and w.chat.controller.input),
    Command("regenerate", "Thread/Chat", "Regenerate the reply", lambda w: w.chat.regenerate(w.chat.subject("ai")),
            "Ctrl+Shift+R", lambda w: w.chat.subject("ai") is not None),
    _flip("previous_alternative", "Previous alternative", "Alt+PgUp", -1),
    _flip("next_alternative", "Next alternative", "Alt+PgDown", 1),
    Command("copy_message", "Thread/Chat", "Copy the selected message", lambda w: w.chat.copy(w.chat.view.selected),
            "Ctrl+Shift+C", lambda w: w.chat.isVisible() and w.chat.view.selected),
    Command("copy_conversation", "Thread/Chat", "Copy the conversation", lambda w: w.chat.view.copy_all(), "",
            lambda w: w.chat.isVisible() and w.chat.view.messages),
)
# fmt: on
