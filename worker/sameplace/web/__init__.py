"""The HTTP side: the API, the dashboard, health checks and metrics."""
