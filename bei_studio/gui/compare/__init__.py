"""Several priors side by side."""
