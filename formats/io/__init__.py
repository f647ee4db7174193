"""Maps and replaces files, and finds and streams the weights beside a model."""
