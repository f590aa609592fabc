"""Seeded prompts for the built-in tasks. The templates and word lists are model-written.

Each function draws one row (clean prompt, corrupt prompt, right answer, wrong answer). With `second` it uses a
differently built sentence, which no method sees and which tells whether a circuit carries over.
"""

from collections.abc import Callable
from random import Random

from causalorder.activations.prompts import Row

Template = Callable[[Random, bool], Row]

_NAMES = """Aaron Adam Alan Alice Amy Andrew Anna Anthony Barbara Ben Brian Carl Charles Chris Claire Daniel David
Emily Emma Eric Frank George Hannah Helen Henry Jack James Jane Jason Jennifer Jessica John Joseph Julia Karen Kate
Kevin Laura Linda Lisa Lucy Maria Mark Martin Mary Matthew Michael Nancy Paul Peter Rachel Richard Robert Ruth Ryan
Sarah Simon Steven Susan Thomas"""
_PLACES = "store garden restaurant school hospital office station park market library beach museum"
_GIFTS = "ring book drink letter snack ticket flower key bottle pencil"
_THINGS = """key book door table car picture letter window road bridge lamp chair box house tree painting garden tower
farmer teacher doctor pilot author student driver singer guard officer manager dancer"""
_PREPOSITIONS = "near behind beside by"
_VERBS = (("is", "are"), ("was", "were"), ("has", "have"))
_EVENTS = """war siege famine dynasty alliance voyage campaign conflict drought expedition feud journey marriage
occupation plague rebellion reign revolt rivalry strike treaty trial truce partnership"""


def indirect_object(random: Random, second: bool) -> Row:
    """Two people are named and one again; the other comes next. The corrupt form has three fresh names."""
    receiver, giver, *fresh = random.sample(_NAMES.split(), 5)
    template = (
        "After the meeting at the {place}, {} and {} stayed behind. {} handed the {gift} to"
        if second
        else "When {} and {} went to the {place}, {} gave a {gift} to"
    )
    words = {"place": random.choice(_PLACES.split()), "gift": random.choice(_GIFTS.split())}
    named = [*random.sample([receiver, giver], 2), giver]
    return template.format(*named, **words), template.format(*fresh, **words), receiver, giver


def subject_verb(random: Random, second: bool) -> Row:
    """The verb agrees with the subject and not with a nearer noun. The corrupt form changes the subject's number."""
    subject, other = (
        (noun, noun + ("es" if noun.endswith("x") else "s")) for noun in random.sample(_THINGS.split(), 2)
    )
    number, verb = random.randrange(2), random.choice(_VERBS)
    link = "that we saw with" if second else random.choice(_PREPOSITIONS.split())
    clean, corrupt = (f"The {subject[form]} {link} the {other[1 - number]}" for form in (number, 1 - number))
    return clean, corrupt, verb[number], verb[1 - number]


def greater_than(random: Random, second: bool) -> Row:
    """An event ends after it starts: a later year against one as much earlier. The corrupt form starts in year 01."""
    template = (
        "Records show that the {event} began in {century}{year:02} and ended in {century}"
        if second
        else "The {event} lasted from the year {century}{year:02} to the year {century}"
    )
    words = {"event": random.choice(_EVENTS.split()), "century": random.randint(11, 17)}
    year, distance = random.randint(12, 88), random.randint(1, 10)
    clean, corrupt = (template.format(year=start, **words) for start in (year, 1))
    return clean, corrupt, f"{year + distance:02}", f"{year - distance:02}"


TEMPLATES: dict[str, Template] = {"ioi": indirect_object, "sva": subject_verb, "greater-than": greater_than}
