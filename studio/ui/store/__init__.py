"""The Store tab: long-term memories, to browse, search and change."""
