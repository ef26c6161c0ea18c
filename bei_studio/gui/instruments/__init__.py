"""Instruments that show inference at work."""
