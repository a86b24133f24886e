"""A memory's stored graph, a layer at a time: bounded subgraphs, NetworkX, and files for Gephi."""
