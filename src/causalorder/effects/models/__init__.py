"""The flexible models behind the default estimator, for the outcome and for the treatment alike.

`features` turns covariates into columns. `selection` finds the curves, steps and products that clearly matter. `ridge`
cross-fits linear, spline and product models on those, `boosting` adds trees, and `stack` weighs them all.
`covariates` and `outcome` make their inputs from a design, and `balancing` corrects the weights on their residuals.
"""
