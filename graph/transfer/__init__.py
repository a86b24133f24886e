"""Moving whole memories out of a store and into one, as JSON Lines."""
