"""Knowledge files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalorder import InputError, Knowledge, io
from causalorder.io.files import read_text
from causalorder.io.knowledge import knowledge_line
from tests.io.strategies import names


def test_every_kind_of_statement(saved):
    text = """
        # what we know
        Tier 10: stroke   # last
        tier 2: age, sex
        blood pressure, x-ray BEFORE “tar, inhaled”
        "weight before surgery" before stroke
        required: smoking->stroke
        forbid sex, age → smoking
        tier 2: item#4
    """
    assert io.read_knowledge(saved(text)) == Knowledge(
        tiers=[["age", "sex", "item#4"], ["stroke"]],
        before=[("blood pressure", "tar, inhaled"), ("x-ray", "tar, inhaled"), ("weight before surgery", "stroke")],
        required=[("smoking", "stroke")],
        forbidden=[("sex", "smoking"), ("age", "smoking")],
    )


@pytest.mark.parametrize(
    "line", ["a -> b", "a after b", "a before", "weight before surgery before death", 'a before "b', "forbid a <-> b"]
)
def test_a_line_with_no_single_meaning_is_refused(saved, line):
    with pytest.raises(InputError, match=r"Line 2, .* is not understood"):
        io.read_knowledge(saved(f"x before y\n{line}\n"))


@settings(max_examples=300)
@given(st.lists(names, min_size=4, max_size=4, unique=True))
def test_any_names_come_back_and_a_line_can_be_appended(saved, folder, labels):
    a, b, c, d = labels
    known = Knowledge(tiers=[[a, b], [c]], required=[(a, d)], forbidden=[(b, d)])
    io.write_knowledge(known, folder / "known.txt")
    text = read_text(folder / "known.txt") + knowledge_line(c, d)
    assert io.read_knowledge(saved(text)) == known | Knowledge(before=[(c, d)])


def test_tetrad_with_flags_groups_and_a_line_of_ours(saved):
    text = "/knowledge\naddtemporal\n\n1*  a b\n2- c\n3 d\n4 e\n\nforbiddirect\nd e\n\nrequiredgroup\na b\nc\n"
    assert io.read_knowledge(saved(text + "\nrequiredirect\nc d\ne before f\n")) == Knowledge(
        tiers=[["a", "b"], ["c"], ["d"], ["e"]],
        before=[("e", "f")],
        required=[("a", "c"), ("b", "c"), ("c", "d")],
        forbidden=[("a", "b"), ("b", "a"), ("c", "e"), ("d", "e")],
    )


def test_the_tier_column_of_a_table(saved):
    text = "Name;Description;Tier\nage;;1\ntar;Tar before breakfast;2,5\nluck;Luck;\n"
    assert io.read_knowledge(saved(text)) == Knowledge(tiers=[["age"], ["tar"]], free=["luck"])
    with pytest.raises(InputError, match="name and tier"):
        io.read_knowledge(saved("name,description\nage,Age\n"))


def test_public_tetrad_files(public_data):
    assert io.read_knowledge(public_data / "formats" / "adult.knowledge.txt").tiers[0] == ("nat-count", "race", "sex")
    assert len(io.read_knowledge(public_data / "tables" / "auto-mpg.knowledge.txt").tiers) == 5
    truth = io.read_graph(public_data / "tables" / "sachs.2005.ground.truth.graph.txt")
    required = io.read_knowledge(public_data / "formats" / "sachs.2005.knowledge.txt").required
    assert required == tuple((edge.cause, edge.effect) for edge in truth.edges)
