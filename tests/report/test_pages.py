"""What the pages say, and what they must never hold."""

import json
import pkgutil
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from importlib import import_module
from inspect import isabstract

import numpy as np
import pandas as pd
import pytest

import causalorder as co
from causalorder.answers.scores import Exchange
from causalorder.effects import analyse_effect
from causalorder.report.pages import replies
from causalorder.report.views import view_class, view_of
from causalorder.runtime.display import Displayable
from causalorder.study import run_study
from tests.effects import studies
from tests.report import results


@pytest.fixture
def written(tmp_path):
    def write(result):
        result.report(tmp_path / "report.html")
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def words(html):
    return " ".join(unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)).split())


def pairs_in(html):
    return json.loads(re.search(r'id="pairs">(.*?)</script>', html)[1])


def descendants(base):
    return [kind for child in base.__subclasses__() for kind in (child, *descendants(child))]


def test_every_result_in_the_package_has_a_view():
    for module in pkgutil.walk_packages(co.__path__, "causalorder."):
        source = module.module_finder.find_spec(module.name).loader.get_source(module.name)
        if re.search(r"class \w+\(.*(Displayable|Learner|OrderDistribution)", source):
            import_module(module.name)
    kinds = [k for k in descendants(Displayable) if k.__module__.startswith("causalorder") and not isabstract(k)]
    assert len(kinds) >= 13
    assert all(view_class(kind) for kind in kinds)


def test_a_result_without_a_view_and_an_unfitted_learner_fail_clearly(tmp_path):
    class Novel(Displayable):
        pass

    with pytest.raises(NotImplementedError, match="A Novel has no figure or report"):
        Novel().report(tmp_path / "report.html")
    with pytest.raises(co.InputError, match="call fit first"):
        co.PC().plot()
    assert not list(tmp_path.iterdir())


def _fitted(learner):
    return learner.fit(results.rows("abcde"))


def _effect(treatment, outcome, **options):
    data = studies.study(treatment=treatment, outcome=outcome)
    scores = pd.DataFrame(np.triu(np.full((5, 5), 0.3), 1), studies.ORDER, studies.ORDER)
    return analyse_effect(data, treatment="t", outcome="y", scores=scores, **options)


RESULTS = {
    "study without data": lambda: run_study({v: v for v in "abcde"}, scores=results.votes("abcde")),
    "study without an effect": lambda: run_study(
        {v: v for v in "abc"}, results.rows("abc"), scores=results.votes("abc")
    ),
    "one variable": lambda: co.optimal_orders(pd.DataFrame([[0]], ["a"], ["a"])),
    "all tied": lambda: co.optimal_orders(results.votes("abcdef") * 0),
    "negative scores": lambda: co.PairScores.from_frame(results.votes("abcd") * 1e6 - 4e5),
    "plausible": lambda: co.plausible_orders(results.votes("abcdef")),
    "empty graph": co.CausalGraph,
    "no edges": lambda: co.CausalGraph("abc"),
    "search": lambda: _fitted(co.OrderSearch(results.votes("abcde"))),
    "notears": lambda: _fitted(co.NOTEARS()),
    "ordered pc": lambda: _fitted(co.OrderedPC(results.votes("abcde") * 0)),
    "ordered pc from a list": lambda: _fitted(co.OrderedPC(list("abcde"))),
    "frequencies": lambda: co.PC().bootstrap(results.rows("abcde"), 3),
    "outcome first": lambda: co.estimate_effect(studies.study(), treatment="t", outcome="y", orders=["y", "t"]),
    "ratio": lambda: _effect("binary", "binary", measure="odds-ratio", estimator="standardisation"),
    "levels": lambda: _effect("categorical", "continuous"),
    "knowledge": lambda: analyse_effect(
        studies.study(), treatment="t", outcome="y", knowledge=co.Knowledge([["a", "b"], ["t"], ["y"]])
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", RESULTS)
def test_every_kind_of_result_is_shown_silently(name, written, capfd):
    result = RESULTS[name]()
    page, cell = written(result), result._repr_html_()
    assert view_of(result).page().lead in words(page)
    assert view_of(result).brief().lead in words(cell)
    assert "<script" not in cell
    assert not re.search(r"\bnan\b|\bNone\b(?<!=None)", words(page))
    for kind in view_of(result).drawings() if name != "empty graph" else ():
        assert result.plot(kind=kind).texts
    assert capfd.readouterr() == ("", "")


def test_a_study_gives_its_own_sentences_and_what_is_needed_to_repeat_it(written):
    study = results.study(5)
    text, facts, effect = words(written(study)), study.scores.provenance, study.effect
    said = [study.orders.summary(), study.graph.summary(), *map(str, effect.questions), *facts["notes"]]
    needed = [facts["model"], facts["date"], *facts["wordings"], "Seed for asking 0", f"numpy {np.__version__}"]
    assert [one for one in [*said, *map(str, effect.headline.checks), *needed] if one not in text] == []


def test_a_warning_about_the_graph_is_not_put_on_the_headline():
    page = view_of(results.study(5)).page()
    checks = next(section for section in page.sections if section.title == "Checks").blocks[0]
    assert not any("used twice" in caution for caution in page.cautions)
    assert any(text.startswith("On the answer over the possible") and "used twice" in text for text in checks.warnings)


def test_no_row_key_address_or_path_is_in_the_page(written, monkeypatch, tmp_path):
    monkeypatch.setenv("OUR_KEY", "sk-very-secret")
    labels, model = results.names(5), f"openai:{tmp_path}/weights/small.gguf"
    study = results.asked_study(labels, model=model, api_key_env="OUR_KEY")
    for html in (written(study), written(study.scores), study.scores._repr_html_(), written(study.graph)):
        assert "openai:small.gguf" in html
        assert not [secret for secret in ("sk-very-secret", "127.0.0.1", str(tmp_path)) if secret in html]
    text = words(written(study))
    assert not [cell for cell in results.rows(labels).to_numpy().ravel() if f"{abs(cell):.8f}"[:-2] in text]


def test_replies_past_the_budget_are_left_out_and_the_page_says_so(written, monkeypatch):
    monkeypatch.setattr(replies, "MOST_CHARACTERS", 50_000)
    scores = co.PairScores.from_frame(results.votes(results.names(12)))
    said = {
        (a, b): (Exchange(f"{a}? {b}?", f"{a}{b}" + "x" * 9000 + " No", 0.0),)
        for a in scores.names
        for b in scores.names
    }
    best = co.optimal_orders(replace(scores, exchanges=said))
    html = written(best)
    content, worst = pairs_in(html), best.overruled()[0]
    assert f"replies for {len(content['replies']) // 2} of 66 pairs" in words(html)
    assert 0 < len(content["replies"]) < 20
    entry = content["replies"][f"{content['names'].index(worst.cause)},{content['names'].index(worst.effect)}"]
    assert re.search(r"characters left out\]\nx+ No$", content["texts"][entry[0][1]])


@pytest.mark.parametrize(("count", "megabytes"), [(200, 1.2), (400, 1.5)])
def test_many_variables_give_a_small_page_that_says_what_was_left_out(written, count, megabytes):
    html = written(co.optimal_orders(results.votes(results.names(count)), time_limit=0.2))
    assert len(html) < megabytes * 1e6
    assert ("Plausible orders are left out above 300 variables" in html) == (count > 300)
    assert "only some of the rows are named" in html
    assert ("Single pairs are left out" in html) == (count > 300)


def test_a_crowded_graph_becomes_a_matrix(written):
    text = words(written(co.simulate.random_dag(200, 4)))
    assert "as a matrix" in text
    assert "the first 300 of 800 edges" in text


def test_the_order_of_columns_does_not_change_the_page(written):
    frame = results.votes(results.names(7))
    assert written(co.optimal_orders(frame)) == written(co.optimal_orders(frame.iloc[::-1, ::-1]))


def test_the_commands_write_reports(cli, tmp_path):
    data, scores, variables, page = (tmp_path / name for name in ("d.csv", "s.csv", "v.csv", "page.html"))
    results.rows("abcde").to_csv(data, index=False)
    results.votes("abcde").to_csv(scores)
    variables.write_text("name,description\n" + "".join(f"{v},the {v}\n" for v in "abcde"))
    question = ["--scores", scores, "--treatment", "c", "--outcome", "e"]
    for command, title in [
        (["order", scores], "The causal order of 5 variables"),
        (["discover", data], "A causal graph from data"),
        (["effect", data, *question], "The effect of c on e"),
        (["run", variables, "--data", data, *question], "Edges and their directions"),
    ]:
        assert cli(*command, "--report", page, "--json").json
        assert title in (html := page.read_text(encoding="utf-8"))
        assert str(tmp_path) not in html
    assert "also an input" in cli("order", scores, "--report", scores).err


def test_a_report_on_orders_is_silent_and_loads_no_learner_or_pyplot(tmp_path):
    code = (
        "import sys, pandas, causalorder as co\n"
        "co.optimal_orders(pandas.DataFrame([[0, 0], [0, 0]], ['a', 'b'], ['a', 'b'])).report(sys.argv[1])\n"
        "print(*{'sklearn', 'torch', 'matplotlib.pyplot'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "r.html"], capture_output=True, text=True, check=True)
    assert (run.stdout.strip(), run.stderr) == ("", "")


@pytest.mark.local
def test_circuits_name_their_model_without_its_folder(cli, tmp_path):
    pytest.importorskip("torch")
    from causalorder.circuits import find_circuits
    from tests.activations import tiny

    for part in (tiny.model("llama"), tiny.tokenizer()):
        part.save_pretrained(tmp_path / "tiny-llama")
    task, page, figure = tmp_path / "$letters^$.csv", tmp_path / "page.html", tmp_path / "grid.svg"
    pd.DataFrame(tiny.ROWS, columns=["clean", "corrupt", "right", "wrong"]).to_csv(task, index=False)
    assert cli("circuit", task, "--model", tmp_path / "tiny-llama", "--report", page, "--plot", figure).code == 0
    assert "heads in tiny-llama" in (html := page.read_text(encoding="utf-8"))
    assert str(tmp_path) not in html
    assert "$letters^$" in figure.read_text(encoding="utf-8")
    both = find_circuits([task], methods=["patching", "pc"], model=str(tmp_path / "tiny-llama"))
    both.report(page)
    text = words(page.read_text(encoding="utf-8"))
    assert all(sentence in text for circuit in both for sentence in circuit.validation.sentences())
    assert str(tmp_path) not in text + both._repr_html_() + both[0]._repr_html_()
    assert all(both[0].plot(kind=kind) for kind in ("grid", "validation", "graph"))
