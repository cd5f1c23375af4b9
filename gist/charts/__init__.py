"""Charts and graphs, independent of the dashboard."""
