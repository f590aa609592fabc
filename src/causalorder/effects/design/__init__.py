"""From a table to what estimators fit: the rows, a typed treatment and outcome, covariates, weights and clusters."""
