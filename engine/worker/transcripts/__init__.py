"""A branch of a thread, reduced to what a person did and what came of it. None of the user's code is needed.

`reading` makes a `transcript` from history, and `document` writes one as text. `likeness` compares two values, and
passes over what `generated_ids` and `clocks` say is only an id or a time.
"""
