import json

import pytest

from engine.checkpoint.shared_parts import PromptSplitter, assembler, put_together, take_apart


def message(number):
    return {"$": "message", "v": {"type": "ai", "content": f"Message {number}. " + "word " * 40}}


PROMPTS = {
    "growing": lambda turn: [message(each) for each in range(turn)],
    "with the time in its first message": lambda turn: [message(-turn), *map(message, range(turn))],
    "trimmed to its last half": lambda turn: [message(each) for each in range(turn // 2, turn)],
    "one text": lambda turn: ["\n".join(f"Line {each}: " + "word " * (each % 50) for each in range(turn))],
}


@pytest.mark.parametrize("prompt", PROMPTS.values(), ids=PROMPTS)
def test_the_prompts_of_a_chat_share_their_parts(prompt):
    def size_of(turns):
        parts = {}
        kept = [take_apart(prompt(turn), parts) for turn in range(turns)]
        for turn in (0, 1, turns // 2, turns - 1):
            assert put_together(kept[turn], parts.__getitem__) == prompt(turn)
        return len(json.dumps(kept)) + sum(map(len, parts.values()))

    # Stored in full, four times the turns would take sixteen times the room.
    assert size_of(320) < 6 * size_of(80)


def test_a_chat_is_taken_apart_and_put_together_a_new_message_at_a_time():
    messages, stored, splitter, handled = [*map(message, range(300))], {}, PromptSplitter(), 0
    put_together_again, before = assembler(stored.__getitem__), []
    for turn in range(2, 300):
        prompt = [message(-turn), *messages[:turn]]
        kept = splitter.take_apart(prompt)
        handled += len(splitter.parts)
        stored.update(splitter.parts)
        splitter.parts.clear()
        again = put_together_again(kept)
        assert again == prompt
        assert all(old is new for old, new in zip(before[1:], again[1:], strict=False))
        before = again
    assert kept == take_apart(prompt, {})
    assert handled < 10 * len(messages)
