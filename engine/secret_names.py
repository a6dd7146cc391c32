"""What counts as a secret, wherever one might be stored."""

import re

SECRET_NAME = re.compile(
    r"((api|access|secret|private|auth).?key|token|secret|password|authorization|credentials?)$", re.I
)
# Anything shorter is a placeholder or a flag, and hiding it would garble ordinary text.
SHORTEST_SECRET = 8
