"""What counts as a secret. Five places keep secrets out of what is stored, and all take their rules from here.

- `engine.worker.secrets` removes them from printed output, errors and recorded calls.
- `engine.checkpoint.masks` masks them in the state, and reversibly, since a run must read back what it wrote.
- The studio's `SecretFilter` withholds them from a run's settings, and restores them from `.env`.
- A saved test has stand-ins for them, and a thread file is scrubbed. Those leave the machine, so they also go by
  `SUSPECT_VARIABLE`.
"""

import re
import zlib
from collections.abc import Iterable

from .dialects.address import passwords_in

SECRET_NAME = re.compile(
    r"((api|access|secret|private|auth).?key|token|secret|password|authorization|credentials?)$", re.I
)
# A file that leaves the machine is safer for a false alarm, so there a variable's name alone decides.
SUSPECT_VARIABLE = re.compile(
    rf"{SECRET_NAME.pattern}|(^|_)(key|pass|passwd|passphrase|pin|pat|salt|secret)(_|$)|_pwd(_|$)|^pwd_", re.I
)
# Anything shorter is a placeholder or a flag, and hiding it would garble ordinary text.
SHORTEST_SECRET = 8


def hidden(secret: str) -> str:
    """Stands for a secret that has no variable. Its checksum is too short to give it away."""
    return secret if secret.startswith("[hidden ") else f"[hidden {zlib.crc32(ascii(secret).encode()) & 0xFFFF:04x}]"


# AZURE_OPENAI_KEY is a secret and PARTITION_KEY is not, so for these names the value has to look like one too.
_LIKELY_NAME = re.compile(r"_(key|pass|passwd|passphrase|pwd|pat)$|(^|_)secret_", re.I)
_LIKELY_VALUE = re.compile(r"(?=.*\d)(?=.*[a-z])[^\s/~.]\S{11,}", re.I)


def secrets_among(variables: Iterable[tuple[str, str]]) -> dict[str, str]:
    """What to call each secret that an environment holds, by its value."""
    names = {}
    for name, value in variables:
        if SECRET_NAME.search(name) or (_LIKELY_NAME.search(name) and _LIKELY_VALUE.fullmatch(value)):
            # A client that refuses a key with a stray line break quotes it with that spelled out.
            names[value.strip()] = name
        elif "://" in value or "password" in value.lower():
            # A local database's is often a word that other text has too, as in postgres:postgres.
            chosen = [each for each in passwords_in(value) if value.count(each) < 2 and each != "password"]
            names |= dict.fromkeys(chosen, f"the password in {name}")
    return {value: name for value, name in names.items() if len(value) >= SHORTEST_SECRET}
