"""Pinning a node's output or a model's reply, so that work further down can be tried without it."""
