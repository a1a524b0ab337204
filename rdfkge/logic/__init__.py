"""Rules, the one engine that runs them, and equality."""
