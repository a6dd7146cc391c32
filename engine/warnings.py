"""The category that programs name in their warning filters. The engine takes the older spellings silently."""


class LangGraphDeprecationWarning(DeprecationWarning):
    pass


LangGraphDeprecatedSinceV05 = LangGraphDeprecatedSinceV10 = LangGraphDeprecationWarning
LangGraphDeprecatedSinceV11 = LangGraphDeprecatedSinceV13 = LangGraphDeprecationWarning
