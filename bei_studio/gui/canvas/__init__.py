"""Showing a picture, and what the user does on it."""
