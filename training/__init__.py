"""Trains and exports the networks of the learned prior."""
