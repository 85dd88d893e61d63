"""The parts of `multivariate_drift`: a subsample as a matrix, a classifier, and outliers."""
