"""Messages in a schema registry's wire format. A worker imports this only with --schema-registry."""
