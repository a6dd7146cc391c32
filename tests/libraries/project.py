"""Projects whose graphs come from libraries, with a model that calls a tool to pay."""

from tests.projects import write_graph

PAYING_AGENT = """
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call, wrap_tool_call
    from langchain.tools import tool
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    @tool
    def pay(amount: int) -> str:
        "Pays."
        return f"paid {amount}"

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    calls = [{"name": "pay", "args": {"amount": 100}, "id": "1"}]
    model = Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done")]))
    """
ASYNC_TOOL_UNDER_A_SUPERVISOR = """
    from langgraph_supervisor import create_supervisor

    @tool("pay")
    async def pay_later(amount: int) -> str:
        "Pays."
        return f"paid {amount}"

    handoff = AIMessage("", tool_calls=[{"name": "transfer_to_payer", "args": {}, "id": "0"}])
    chief = Model(messages=iter([handoff, AIMessage("Done")]))
    payer = create_agent(model, [pay_later], name="payer")
    graph = create_supervisor([payer], model=chief, output_mode="full_history").compile()
    """


def write_agent(
    folder, code='graph = create_agent(model, [pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])'
):
    return write_graph(folder, PAYING_AGENT + code)
