"""Many files under one recipe."""
