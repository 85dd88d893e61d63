"""The pages and endpoints that `serve` offers."""
