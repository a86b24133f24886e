"""Looking up the names in a memory's loaded sentences, and how they are connected."""
