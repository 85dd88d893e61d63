"""The pages and the JSON API that `serve` offers. They only read."""
