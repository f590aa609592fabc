"""`causalorder demo`: the main job on a real study."""

from typing import TYPE_CHECKING

from causalorder.cli import options, terminal
from causalorder.cli.model_options import Asking, with_model_options
from causalorder.cli.views.effects import show_analysis
from causalorder.cli.views.orders import chain, show_orders

if TYPE_CHECKING:
    from causalorder.study import Study


@with_model_options(without=("context", "documents"))
def demo(report: options.ReportFile = None, as_json: options.Json = False, *, asking: Asking) -> None:
    """Does quitting smoking cause weight gain? Run the main job on the NHEFS study, with the embedded model."""
    from functools import partial

    from causalorder import io
    from causalorder.ask import store_path
    from causalorder.datasets import nhefs
    from causalorder.study import run_study

    io.check_outputs([report], [store_path(asking["store"])])
    run = partial(
        run_study,
        nhefs.DESCRIPTIONS,
        nhefs.load_data(),
        treatment=nhefs.TREATMENT,
        outcome=nhefs.OUTCOME,
        random_state=asking["seed"],
    )
    unaided = run(asking=asking | {"context": nhefs.CONTEXT}, learn_graph=False)
    tiered = run(scores=unaided.scores, knowledge=nhefs.TIERS)
    if as_json:
        terminal.say_json(tiered.to_dict() | {"without_tiers": unaided.to_dict(), "published": nhefs.PUBLISHED_KG})
    else:
        _narrate(unaided, tiered)
    if report is not None:
        tiered.report(report)


def _narrate(unaided: "Study", tiered: "Study") -> None:
    from causalorder.cli.views.asking import show_asking, show_scores
    from causalorder.datasets import nhefs

    assert unaided.effect is not None and tiered.effect is not None
    terminal.say("Does quitting smoking cause weight gain? NHEFS followed smokers in the United States from 1971.\n")
    terminal.table(["Variable", "What the model is told"], nhefs.DESCRIPTIONS.items())
    terminal.heading("1. The model alone")
    show_asking(unaided.scores)
    show_scores(unaided.scores, most=8)
    terminal.say()
    show_orders(unaided.orders)
    terminal.say(f"\n{unaided.effect.headline.headline}")
    for question in unaided.effect.questions[:1]:
        terminal.say(f"\nWhat to check next: {question}\n  {question.before}\n  {question.after}")
    terminal.heading("2. The analyst adds tiers")
    terminal.say(f"From when each was measured: {chain([', '.join(tier) for tier in nhefs.TIERS.tiers])}\n")
    show_orders(tiered.orders)
    show_analysis(tiered.effect)
    terminal.heading("Weight gained by quitting, in kg (95% interval)")
    rows = [
        (label, "{:.1f} ({:.1f} to {:.1f})".format(effect.estimate, *effect.interval))
        for label, effect in (("The model alone", unaided.effect), ("The model and the tiers", tiered.effect))
    ]
    published = ("Published (Hernán and Robins, with more covariates)", "{} to {}".format(*nhefs.PUBLISHED_KG))
    terminal.table(["Order from", "Effect"], [*rows, published])
    terminal.say("\nTo start on your own study: causalorder init DATA")
