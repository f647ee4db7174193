"""Where a model can go: for each target, what is legal there, its own rules, its writer and its runner."""
