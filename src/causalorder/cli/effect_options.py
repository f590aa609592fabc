"""The options that say how an effect is estimated, declared once for every command that estimates one."""

import re
from typing import Annotated, Any

import typer

from causalorder.cli.option_groups import Command, with_group
from causalorder.cli.options import names_from
from causalorder.errors import InputError

Treatment = Annotated[str | None, typer.Option("--treatment", metavar="COLUMN", help="The treatment or exposure.")]
Outcome = Annotated[
    str | None, typer.Option("--outcome", metavar="COLUMN", help="The outcome: amounts, counts or binary.")
]


def _columns(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"{purpose} Repeat it, or separate names with commas.")


def _values(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="COLUMN=VALUE", help=f"{purpose} Repeat it, or separate values with commas.")


def _values_by_column(given: list[str] | None) -> dict[str, list[str]] | None:
    values: dict[str, list[str]] = {}
    for text in given or ():
        column, _, listed = text.rpartition("=")
        if not column or not listed.strip() or re.search("=.*,", column):
            raise InputError(f"{text!r} does not name one column and its values; write it as in age=998,999.")
        values.setdefault(column.strip(), []).extend(names_from([listed]))
    return values or None


def _estimator_options(
    estimator: Annotated[
        str, typer.Option("--estimator", help="auto, regression, standardisation, ipw or doubly-robust.")
    ] = "auto",
    population: Annotated[
        str, typer.Option("--population", help="Whom the effect is about: all, treated, untreated or overlap.")
    ] = "all",
    by: Annotated[
        str | None, typer.Option("--by", metavar="COLUMN", help="Also give the effect in each of its subgroups.")
    ] = None,
    adjust: Annotated[list[str] | None, _columns("--adjust", "Adjust for exactly these; no order is needed.")] = None,
    contrast: Annotated[
        tuple[float, float] | None,
        typer.Option("--contrast", metavar="FROM TO", help="For a continuous treatment, the doses to compare."),
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Show the crude, regression, weighted and default estimates together.")
    ] = False,
    measure: Annotated[
        str, typer.Option("--measure", help="What leads for a binary outcome: difference, risk-ratio or odds-ratio.")
    ] = "difference",
    errors: Annotated[str, typer.Option("--errors", help="Standard errors: auto, classical or robust.")] = "auto",
    cluster: Annotated[
        str | None, typer.Option("--cluster", metavar="COLUMN", help="Cluster the standard errors by this.")
    ] = None,
    weights: Annotated[str | None, typer.Option("--weights", metavar="COLUMN", help="A weight for each row.")] = None,
    weight_kind: Annotated[
        str, typer.Option("--weight-kind", help="sampling, or frequency if each row counts that many people.")
    ] = "sampling",
    missing_code: Annotated[list[str] | None, _values("--missing-code", "Read this value as a blank.")] = None,
    keep_value: Annotated[
        list[str] | None, _values("--keep-value", "Use this value, though it looks like a code.")
    ] = None,
    square: Annotated[list[str] | None, _columns("--square", "Also adjust for this covariate's square.")] = None,
    interact: Annotated[list[str] | None, _columns("--interact", "Let the effect vary with this covariate.")] = None,
    interact_all: Annotated[
        bool, typer.Option("--interact-all", help="Let the effect vary with every covariate.")
    ] = False,
    categorical: Annotated[list[str] | None, _columns("--categorical", "Read these numbers as categories.")] = None,
    continuous: Annotated[
        list[str] | None, _columns("--continuous", "Read these few whole numbers as amounts.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option("--reference", metavar="LEVEL", help="The treatment's level to compare with.")
    ] = None,
    event: Annotated[
        str | None, typer.Option("--event", metavar="LEVEL", help="The outcome's level whose risk is wanted.")
    ] = None,
    learner: Annotated[
        str, typer.Option("--learner", help="Both models of doubly-robust: linear, boosting or forest.")
    ] = "linear",
    folds: Annotated[int, typer.Option("--folds", help="Folds for cross-fitting.")] = 5,
    max_sets: Annotated[
        int | None, typer.Option("--max-sets", help="Fit at most this many adjustment sets, drawn by weight.")
    ] = None,
    jobs: Annotated[int, typer.Option("--jobs", help="Worker processes for costly estimators; -1 is all cores.")] = 1,
) -> dict[str, Any]:
    return {
        "estimator": estimator,
        "population": population,
        "by": by,
        "adjust": None if adjust is None else names_from(adjust),
        "contrast": contrast,
        "compare": compare,
        "weight_kind": weight_kind,
        "missing_codes": _values_by_column(missing_code),
        "keep_values": _values_by_column(keep_value),
        "measure": measure,
        "errors": errors,
        "cluster": cluster,
        "weights": weights,
        "squares": names_from(square),
        "interactions": interact_all or names_from(interact),
        "categorical": names_from(categorical),
        "continuous": names_from(continuous),
        "reference": reference,
        "event": event,
        "outcome_model": learner,
        "treatment_model": learner,
        "folds": folds,
        "max_sets": max_sets,
        "n_jobs": jobs,
    }


def with_estimator_options(command: Command) -> Command:
    """Give `command` these options. Its keyword-only `estimation` gets them as keywords for `analyse_effect`."""
    return with_group("estimation", _estimator_options, _estimator_options)(command)
