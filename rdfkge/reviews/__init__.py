"""People's decisions about predictions: what to ask, and where the answers go."""
