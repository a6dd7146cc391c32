"""The views that say why: who wrote a value, why a task ran, where a text first appears, and what went wrong."""
