"""The one path from a picture to a result: a recipe, its stages, and the evaluator that runs them."""
