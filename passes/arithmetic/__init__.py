"""Rules for elementwise arithmetic, conditions, reductions and the arithmetic of sizes."""
