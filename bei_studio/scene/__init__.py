"""What was observed, the scene behind it, and how that scene is recaptured."""
