"""StableHLO text, for XLA and other compilers that read it."""
