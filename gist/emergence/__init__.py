"""Forecast where new concepts will appear (§4)."""
