"""A scripted stand-in for a language model, so that the project runs with no key.

To use a real model, install langchain and your provider's package, put the key in .env, and replace this file with:

    from langchain.chat_models import init_chat_model

    model = init_chat_model("provider:model-name")
"""

from langchain_core.messages import AIMessage


class ScriptedModel:
    def invoke(self, prompt: str) -> AIMessage:
        return AIMessage(f"[Scripted reply to: {prompt}]", name="scripted model")


model = ScriptedModel()
