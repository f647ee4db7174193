"""Rules that fold constants into weights, and that recompose the layers of a network."""
