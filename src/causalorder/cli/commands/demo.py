"""`causalorder demo`: the main job on a real study."""

from typing import TYPE_CHECKING, cast

from causalorder.cli import options, terminal
from causalorder.cli.model_options import Asking, with_model_options

if TYPE_CHECKING:
    from causalorder.study import Study


@with_model_options(without=("context", "documents"))
def demo(report: options.ReportFile = None, as_json: options.Json = False, *, asking: Asking) -> None:
    """Does quitting smoking cause weight gain? Run the main job on the NHEFS study, with the embedded model."""
    from functools import partial

    from causalorder.ask import AskingOptions, store_path
    from causalorder.datasets import nhefs
    from causalorder.io.files import check_outputs
    from causalorder.study import run_study

    check_outputs([report], [store_path(asking["store"])])
    run = partial(
        run_study,
        nhefs.DESCRIPTIONS,
        nhefs.load_data(),
        treatment=nhefs.TREATMENT,
        outcome=nhefs.OUTCOME,
        random_state=asking["seed"],
    )
    unaided = run(asking=cast(AskingOptions, asking | {"context": nhefs.CONTEXT}), learn_graph=False)
    tiered = run(scores=unaided.scores, knowledge=nhefs.TIERS)
    if as_json:
        terminal.say_json(tiered.to_dict() | {"without_tiers": unaided.to_dict(), "published": nhefs.PUBLISHED_KG})
    else:
        _narrate(unaided, tiered)
    if report is not None:
        tiered.report(report)


def _narrate(unaided: Study, tiered: Study) -> None:
    from causalorder.cli.rendering import chain, show_sections
    from causalorder.datasets import nhefs
    from causalorder.report.blocks import Section
    from causalorder.report.pages.effects import EffectView
    from causalorder.report.pages.orders import OrdersView

    assert unaided.effect is not None and tiered.effect is not None
    terminal.say("Does quitting smoking cause weight gain? NHEFS followed smokers in the United States from 1971.\n")
    terminal.table(["Variable", "What the model is told"], nhefs.DESCRIPTIONS.items())
    alone = OrdersView(unaided.orders)
    tiers = chain([", ".join(tier) for tier in nhefs.TIERS.tiers])
    show_sections(
        [
            Section("1. The model alone", [*alone.scores.asking(), alone.scores.clearest(8)]),
            *alone.text(),
            Section("", [unaided.effect.headline.headline, *EffectView(unaided.effect).questions()[:1]]),
            Section("2. The analyst adds tiers", [f"From when each was measured: {tiers}"]),
            *OrdersView(tiered.orders).text(),
            *EffectView(tiered.effect).text(),
        ]
    )
    terminal.heading("Weight gained by quitting, in kg (95% interval)")
    rows = [
        (label, "{:.1f} ({:.1f} to {:.1f})".format(effect.estimate, *effect.interval))
        for label, effect in (("The model alone", unaided.effect), ("The model and the tiers", tiered.effect))
    ]
    published = ("Published (Hernán and Robins, with more covariates)", "{} to {}".format(*nhefs.PUBLISHED_KG))
    terminal.table(["Order from", "Effect"], [*rows, published])
    terminal.say("\nTo start on your own study: causalorder init DATA")
