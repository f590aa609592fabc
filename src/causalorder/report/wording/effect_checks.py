"""The sentence for each check on an effect."""

from collections.abc import Callable

from causalorder.numerics.intervals import TAIL
from causalorder.report.wording.effects import POPULATIONS, over, support, with_event
from causalorder.report.wording.numbers import joined, numbers, percent
from causalorder.runtime.audience import phrase
from causalorder.runtime.check import Check
from causalorder.runtime.names import listed

_VERDICTS = {
    "adjust": "The MPDAG identifies the effect.",
    "zero": "The MPDAG rules out an effect.",
    "unidentified": "The MPDAG does not identify the effect.",
}


def _rows(check: Check) -> str:
    used, dropped = check.figures["used"], check.figures["dropped"]
    if not dropped:
        return f"All {used:,} rows were used."
    reasons = [f"blanks in {name} ({count:,})" for name, count in check.about["blanks"].items()]
    if check.about["weighted"]:
        reasons.append("any weight of zero")
    return (
        f"{used:,} rows were used and {dropped:,} dropped, for {listed(reasons)}. The same rows serve every "
        "adjustment set; the estimate is biased if the effect differs in the rows dropped."
    )


def _too_few(check: Check, what: str) -> str:
    return f"Only {check.figures['count']} {what}, so the interval may be too narrow."


def _selection(check: Check) -> str:
    outcome, doubtful = check.about["outcome"], check.about["doubtful"]
    text = (
        f"The mean of {outcome} is {check.figures['dropped']:.3g} in the rows dropped for blanks in "
        f"{listed(check.about['columns'])}, and {check.figures['kept']:.3g} in the rest. If the blanks depend on "
        f"{outcome} itself, every answer is biased."
    )
    if doubtful:
        text += (
            f" To keep those rows, put {listed(doubtful)} after {check.about['treatment']} in the knowledge, if "
            "that is true."
        )
    return text


def _unmeasured(check: Check) -> str:
    shown = listed(f"{name} ({percent(share)})" for name, share in check.figures.items())
    return (
        f"Unmeasured confounding, which the estimate does not remove: {shown} may precede {check.about['treatment']}, "
        f"with the weight shown, but {'is' if len(check.figures) == 1 else 'are'} not in the data."
    )


def _sign(check: Check) -> str:
    about = check.about
    return (
        f"The sign depends on the order: {percent(check.figures['positive'])} of the weight says that "
        f"{about['treatment']} ({about['contrast']}) raises {with_event(about['outcome'], about['event'])}, and "
        f"{percent(check.figures['negative'])} that it lowers it."
    )


def _draws(check: Check) -> str:
    figures, scale = check.figures, " on the log scale" if check.about["is_ratio"] else ""
    rest = "; the rest follow regression, corrected by those" if check.about["filled_in"] else ""
    return (
        f"{figures['fitted']:,} of {figures['sets']:,} adjustment sets were fitted, drawn by weight{rest}. "
        "That adds an "
        f"error of about {figures['error']:.2g} to the estimate{scale}, which the interval allows for; fitting more "
        "sets reduces it."
    )


def _where(check: Check) -> str:
    return " in the heaviest adjustment set" if check.about["among_several"] else ""


def _overlap(check: Check, found: str, *, weighted: bool) -> str:
    parts = [f"Overlap is {'poor' if check.warning else 'adequate'}{_where(check)}: {found}."]
    if check.warning:
        parts.append("The estimate there rests on the model rather than on comparable rows.")
    if weighted:
        parts.append(
            f"The weighted rows are worth {check.figures['effective_rows']:,.0f} of {check.figures['rows']:,}."
        )
    return joined(*parts)


def _overlap_of_arms(check: Check) -> str:
    figures, treatment = check.figures, check.about["treatment"]
    found = f"every row has at least a {100 * figures['least_chance']:.2g}% chance of each level of {treatment}"
    if share := figures["share_rare"]:
        whom = "rows" if check.about["population"] == "all" else POPULATIONS[check.about["population"]]
        found = (
            f"{percent(share)} of {whom} have under a {100 * figures['rare_chance']:.2g}% chance of some level of "
            f"{treatment}"
        )
    if "thinnest" in figures:
        found += (
            f", and once weighted, the rows with {treatment} = {check.about['thinnest']} are worth "
            f"{figures['thinnest']:.0f}"
        )
    return _overlap(check, found, weighted=check.about["leans_on"] != "outcome")


def _overlap_of_a_dose(check: Check) -> str:
    found = (
        f"the covariates explain {percent(check.figures['explained'])} of the variance of {check.about['treatment']}"
    )
    return _overlap(check, found, weighted=check.about["leans_on"] == "treatment")


def _imbalance(check: Check) -> str:
    about = check.about
    kind = (
        f"correlation with {about['treatment']}"
        if about["is_dose"]
        else "difference between groups, in standard deviations,"
    )
    return f"Balance{_where(check)}: the largest {kind} is {check.figures['before']:.2f} ({about['worst_before']})"


def _weighted_balance(check: Check) -> str:
    after, limit = check.figures["after"], check.figures["limit"]
    text = (
        f"{_imbalance(check)} before weighting and {after:.2f} ({check.about['worst_after']}) after, "
        f"which is {'above' if after > limit else 'within'} the usual limit of {limit}."
    )
    if check.about["leans_on"] == "either":
        text += " The rest is left to the outcome's model."
    return text


def _sampling_weights(check: Check) -> str:
    text = f"{check.about['column']} holds sampling weights, so each row is still one observation."
    if not check.about["whole"]:
        return text
    how = phrase(python=' (weight_kind="frequency")', terminal=" (--weight-kind frequency)")
    return f"{text} If they count identical people instead, the interval is too wide: they are frequency weights{how}."


def _e_value(check: Check) -> str:
    about, (estimate, limit) = check.about, (numbers(check.figures[key])[0] for key in ("estimate", "limit"))
    name = "approximate E-value" if about["approximate"] else "E-value"
    contrast = about["contrast"] or f"one standard deviation of {about['treatment']}"
    text = (
        f"The {name} ({contrast}) is {estimate}: to explain the estimate away, a hidden confounder needs a risk ratio "
        f"of that with both {about['treatment']} and {about['outcome']}."
    )
    if check.figures["limit"] == 1:
        return f"{text} The interval already includes no effect."
    return f"{text} To reach the interval's limit: {limit}."


def _used_twice(check: Check) -> str:
    opening = "If these data chose the graph"
    if check.about["learned"]:
        opening = "The graph was learned from data. If these are the same data"
    return f"{opening}, the data were used twice: the interval ignores errors in the graph, so it is too narrow."


def _dispute(check: Check) -> str:
    early, late, share = check.about["early"], check.about["late"], check.figures["by_data"]
    text = f"The answers put {early} before {late}, but the data suggest the reverse, and the estimate depends on it."
    if share < TAIL:
        return f"{text} The answers were followed, since the data disagree with them too widely to be believed."
    if share > 1 - TAIL:
        return f"{text} The data were followed, since they agree with the other answers."
    return f"{text} The interval allows for both, with {percent(share)} of the weight on the reverse."


def _say_of_the_data(check: Check) -> str:
    share, unread = check.figures["share"], check.about["unread"]
    if share < TAIL:
        return "The data fit other orders better than those that the answers favour, so the answers alone were used."
    said = (
        f"The orders are weighed {percent(share)} by the answers and the data together, and otherwise by the answers."
    )
    if unread:
        said += f" Only the answers place {listed(unread)}, whose values could not be used for that."
    return said


SENTENCES: dict[str, Callable[[Check], str]] = {
    "rows": _rows,
    "size/arm": lambda c: _too_few(c, f"rows have {c.about['treatment']} = {c.about['level']}"),
    "size/events": lambda c: _too_few(c, f"rows have the rarer value of {c.about['outcome']}"),
    "size/clusters": lambda c: _too_few(c, "clusters are in the data"),
    "selection": _selection,
    "unmeasured": _unmeasured,
    "sign": _sign,
    "outcome first": lambda c: (
        f"Orders with {percent(c.figures['share'])} of the weight put {c.about['outcome']} before "
        f"{c.about['treatment']}, and so assume no effect."
    ),
    "not estimable": lambda c: (
        f"Adjustment sets with {percent(c.figures['share'])} of the weight give no estimate, because they leave "
        f"{c.about['treatment']} no variation or have too many terms. The overall figures leave them out."
    ),
    "draws": _draws,
    "overlap/arms": _overlap_of_arms,
    "overlap/dose": _overlap_of_a_dose,
    "balance/unweighted": lambda c: f"{_imbalance(c)}; the outcome's model has to bridge that.",
    "balance/weighted": _weighted_balance,
    "support/lacking": support,
    "support/in part": support,
    "weights/sampling": _sampling_weights,
    "weights/frequency": lambda c: (
        f"{c.about['column']} holds frequency weights, which count {c.figures['people']:,} people."
    ),
    "size/plain model": lambda c: (
        f"The rows or clusters are too few for flexible models, so the estimate is by {c.about['estimator']}."
    ),
    "subgroups/not adjusted": lambda c: (
        f"The overall estimate is not adjusted for {c.about['by']}, so it need not lie among those of its subgroups."
    ),
    "subgroups/refused": lambda c: (
        f"The subgroup {c.about['by']} = {c.about['level']} has no estimate. {c.about['error']}"
    ),
    "subgroups/no support": lambda c: (
        f"The subgroup {c.about['by']} = {c.about['level']} has no estimate, because most of it has hardly anyone "
        "like them with another treatment."
    ),
    "subgroups/after": lambda c: (
        f"Orders with {percent(c.figures['share'])} of the weight put {c.about['by']} after {c.about['treatment']}. "
        "If the treatment changes it, effects within its subgroups are biased."
    ),
    "source/after the treatment": lambda c: (
        f"The orders put {listed(c.about['variables'])} after {c.about['treatment']}. Adjusting for something that the "
        "treatment changes biases the estimate."
    ),
    "e-value": _e_value,
    "errors": lambda c: (
        f"Robust standard errors are used, because they are up to {c.figures['ratio']:.2f} times the classical."
    ),
    "measure": lambda c: (
        f"There is no {c.about['measure']}, because an estimated risk is not between 0 and 1; "
        "the default estimator keeps risks in range unless a group has no events."
    ),
    "reading/lookalike": lambda c: (
        f"The data lack {c.about['name']} but have {c.about['column']}; if they are one, give them one name."
    ),
    "reading/unused": lambda c: (
        f"These columns have no part in the question, and were not used: {listed(c.about['columns'], most=5)}."
    ),
    "reading/blanks": lambda c: (
        f"Not adjusted for, having blanks that would cost rows and under {c.figures['weight']:.1%} of the weight: "
        f"{listed(c.about['columns'])}."
    ),
    "reading/as a dose": lambda c: (
        f"{c.about['treatment']} is read as an amount, though it holds only a few whole numbers. "
        "If those are codes, declare them categorical."
    ),
    "dispute": _dispute,
    "source/data": _say_of_the_data,
    "source/outcome first": lambda c: (
        f"The question takes {c.about['treatment']} to precede {c.about['outcome']}. Left to the answers and any "
        f"knowledge, the reverse has a chance of {percent(c.figures['share'])}; if that is right, there is no effect."
    ),
    "source/used twice": _used_twice,
    "source/hidden cause": lambda c: (
        f"The graph has {listed(map(str, c.about['edges']))}, a sign of a hidden common cause. Both directions were "
        "tried, but that does not remove such confounding."
    ),
    "source/cut short": lambda c: (
        "The search for the best orders ran out of time, so their answer rests on those that were found."
    ),
    "source/not converged": lambda c: (
        "The sampler of plausible orders did not converge, so the weights are rough; knowledge would help."
    ),
    "source/sampled": lambda c: (
        f"The weights come from a sample of the orders, with a standard error of up to {c.figures['error']:.2g}."
    ),
    "answer/mpdag": lambda c: f"{_VERDICTS[c.about['identification'].status]} {c.about['identification'].reason}",
    "answer/refused": lambda c: f"There is no answer from {over(c.about['source'])}. {c.about['error']}",
}
