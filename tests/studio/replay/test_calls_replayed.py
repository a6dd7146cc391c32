from engine.worker.protocol.running import RunEnded, StartRun
from studio.runner.replay.wording import report
from studio.runner.threads.tasks import open_questions, pending_at_any_depth
from studio.runner.threads.thread import Thread
from tests.calling_project import change_code, deeds_in, write_calling_project
from tests.model_server import ModelServer, Reply, calling

HAND_OFF = """
@tool
def hand_off(runtime: ToolRuntime) -> Command:
    'Sends work on.'
    said = ToolMessage("Sent", tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [said]}, goto=[Send("recall", {"log": []})])
"""


def test_every_kind_of_call_is_replayed_on_both_engines_with_the_server_gone(load, replay, tmp_path):
    def run(thread, way, *script):
        server.script.extend(script)
        runner.submit(StartRun(thread, [{"way": way, "messages": [("user", "Hello")]}], streams=True))
        assert not runner.until(RunEnded).failure

    with ModelServer() as server:
        write_calling_project(tmp_path, server)
        change_code(tmp_path, "TOOLS = [weather,", f"{HAND_OFF}\n\nTOOLS = [hand_off, weather,")
        runner = load(tmp_path)
        run("sends", "agent", calling("hand_off"), "Handed off")
        run("earlier", "agent", calling("remember", fact="likes tea"), "Noted")
        run("memory", "agent", calling("remember", fact="likes milk"), "Noted")
        run("memory", "agent", calling("consult", question="Why?"), "Because", "Hm", "Done")
        run("asks", "agent", calling("refund", amount=3))
        thread = Thread(runner.catalogue.history, "asks")
        [(_, question)] = open_questions(list(pending_at_any_depth(thread, thread.latest)))
        server.script.append("Paid")
        runner.submit(StartRun("asks", resume=[{question.id: "yes"}]))
        runner.until(RunEnded)
        run("forms", "forms")
        run("awaited", "awaited")
        run("shaky", "shaky", Reply(status=429), Reply("One two three", drop_after=2))
        run("vote", "vote", *"abcdef")
    deeds, threads = deeds_in(tmp_path), ["memory", "asks", "forms", "awaited", "shaky", "vote", "sends"]
    for under_langgraph in (False, True):
        verdicts = replay(runner, *threads, under_langgraph=under_langgraph)
        assert [report(each, runner.project) for each in verdicts if not each.is_same] == []
        assert all(each.calls for each in verdicts)
    assert deeds_in(tmp_path) == deeds

    change_code(tmp_path, 'model.invoke("Think")', 'model.invoke("Ponder")')
    change_code(tmp_path, '"Stream it") if chunk.text],\n        next', '"Stream this") if chunk.text],\n        next')
    change_code(tmp_path, '"vote" else state["way"]', '"vote" else str(state["way"])')
    inside_a_tool, untouched, prompt = (report(each, runner.project) for each in replay(runner, *threads[:3]))
    assert inside_a_tool.startswith("Step 7: tools calls the tool consult, whose code has changed")
    assert untouched == "4 steps, 3 recorded calls"
    assert prompt.startswith("Step 1: forms sends another prompt to the model small.\n  prompt[0].content\n")
    assert '- "Stream it"\n    + "Stream this"' in prompt
