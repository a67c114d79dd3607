"""Finding the leader that an address belongs to."""
