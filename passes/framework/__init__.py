"""What every rule and pass builds on: the view of the graph, the analyses, the options and the catalog."""
