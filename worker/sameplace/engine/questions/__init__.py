"""What users and the dashboard ask of a store."""
