"""From components as typed to the canonical forms that are compared."""
