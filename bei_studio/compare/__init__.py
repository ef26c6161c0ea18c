"""One picture under many priors, and their scores."""
