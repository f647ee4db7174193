"""Turns a loop with independent trips into operations on the whole batch."""

LOOP_IS_FASTER = "the loop is faster in the target's runtime than work on padded tensors"
