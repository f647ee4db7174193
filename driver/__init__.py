"""The rewrite framework: one worklist, rule sets and join-and-iterate."""
