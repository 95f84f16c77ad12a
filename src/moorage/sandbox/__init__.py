"""Real local servers, for the demo and the tests. Everything listens on loopback only."""
