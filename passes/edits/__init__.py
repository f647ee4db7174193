"""Changes to a model that the user asks for, made before it is optimised."""
