"""GraphQL types and thin resolvers over the Python API."""
