"""The options that say how an effect is estimated, declared once for every command that estimates one."""

from typing import Annotated, Any

import typer

from causalorder.cli.option_groups import Command, with_group
from causalorder.cli.options import names_from

Treatment = Annotated[str | None, typer.Option("--treatment", metavar="COLUMN", help="The treatment or exposure.")]
Outcome = Annotated[str | None, typer.Option("--outcome", metavar="COLUMN", help="The outcome: continuous or binary.")]


def _columns(flag: str, purpose: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"{purpose} Repeat it, or separate names with commas.")


def _estimator_options(
    estimator: Annotated[
        str, typer.Option("--estimator", help="regression, standardisation, ipw or doubly-robust.")
    ] = "regression",
    measure: Annotated[
        str, typer.Option("--measure", help="What leads for a binary outcome: difference, risk-ratio or odds-ratio.")
    ] = "difference",
    errors: Annotated[str, typer.Option("--errors", help="Standard errors: auto, classical or robust.")] = "auto",
    cluster: Annotated[
        str | None, typer.Option("--cluster", metavar="COLUMN", help="Cluster the standard errors by this.")
    ] = None,
    weights: Annotated[str | None, typer.Option("--weights", metavar="COLUMN", help="Sampling weights.")] = None,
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
