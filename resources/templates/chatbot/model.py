"""A scripted stand-in for a language model, so that the project runs with no key.

To use a real model, install langchain and your provider's package, put the key in .env, and replace this file with:

    from langchain.chat_models import init_chat_model

    model = init_chat_model("provider:model-name")
"""

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage


class ScriptedModel:
    def invoke(self, messages: list[AnyMessage]) -> AIMessage:
        said = [message.text for message in messages if isinstance(message, HumanMessage)]
        return AIMessage(f"You have said: {' / '.join(said)}", name="scripted model")


model = ScriptedModel()
