"""The NHANES I Epidemiologic Follow-up Study, as used in Hernán and Robins, *Causal Inference: What If* (2020).

The data come from the `causaldata` package. The descriptions are model-written, from its code book.
"""

from importlib.metadata import distribution

import pandas as pd

from causalorder import io
from causalorder.answers.knowledge import Knowledge

TREATMENT, OUTCOME = "qsmk", "wt82_71"
CONTEXT = "epidemiology"
PUBLISHED_KG = (3.4, 3.5)
"""The range of the book's adjusted estimates, which use nine covariates and some of their squares."""

DESCRIPTIONS = {
    "age": "age in 1971",
    "death": "death between 1983 and 1992",
    "qsmk": "quitting smoking between 1971 and 1982",
    "race": "race",
    "sex": "sex",
    "smokeintensity": "cigarettes smoked per day in 1971",
    "wt71": "body weight in 1971",
    "wt82_71": "weight gain between 1971 and 1982",
}
TIERS = Knowledge(tiers=[["age", "race", "sex"], ["smokeintensity", "wt71"], [TREATMENT], [OUTCOME], ["death"]])
"""What an analyst knows from when each variable was measured."""


def load_data() -> pd.DataFrame:
    """All 1,629 rows. The file is read directly, since importing `causaldata` would load statsmodels."""
    return io.read_table(str(distribution("causaldata").locate_file("causaldata/nhefs/nhefs.dta")))
