"""The window's state and its long work. Nothing here knows a widget."""
