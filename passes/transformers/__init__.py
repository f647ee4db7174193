"""Recomposes the blocks of transformers: attention, rotary embeddings, and norms between float16 Casts."""
