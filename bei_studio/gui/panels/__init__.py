"""The controls beside the picture. Each shows the recipe and proposes a new one."""
