"""Events, normalising, matching and the decision. Nothing here talks to a server or writes a file."""
