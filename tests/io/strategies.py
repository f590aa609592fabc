"""Names that break careless formats."""

from hypothesis import strategies as st

AWKWARD = [
    *("blood pressure", "=SUM(A1)", "NA", "007", "1,5", "TRUE", "SEPT2", "'", "'=a '", " a", "a ", "a", "A"),
    *('say "hi"', "back\\", '\\"', "a,b", "a;b", "a\tb", "a\nb", "a\rb", "# a", "sep=;", "%20", "%1", "<script>"),
    *("décès", "血圧", "ضغط", "a -> b", "-->", "before", "x before y", "tier 1: a", "require", "node", "dag {", "```"),
    *("cause", "effect", "score", "name", "tier", "Graph Edges:", "addtemporal", "/knowledge"),
]
names = st.one_of(
    st.sampled_from(AWKWARD),
    st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=3).map("".join),
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1, max_size=8).filter(str.strip),
)
