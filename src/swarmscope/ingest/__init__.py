"""Turns outside data into events."""
