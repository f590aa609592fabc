"""The pages in headless Chromium. The `opened` fixture also refuses console messages and requests."""

import pytest

from causalorder import PC, CausalGraph, optimal_orders
from causalorder.graphs.graph import Edge
from tests.loopback import completion, with_logprobs
from tests.report import results

REPLY = "</script><!-- <img src=x onerror=alert(1)> &amp; \u2028<b>bold</b>"

# Pairs of texts in one figure that overlap, texts that leave their figure, and anything wider than the page.
FAULTS = """() => {
  const faults = [];
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    boxes.forEach(([text, a], i) => {
      if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom) > 1.5)
        faults.push(`cut off: ${text}`);
      for (const [other, b] of boxes.slice(i + 1)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (Math.min(across, down) > 1.5) faults.push(`${text} over ${other}`);
      }
    });
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("too wide");
  return faults;
}"""


def click_cell(page, heat_map, row, column, count):
    cells = page.locator(".cells").nth(heat_map)
    side = cells.bounding_box()["width"] / count
    cells.click(position={"x": (column + 0.5) * side, "y": (row + 0.5) * side})


@pytest.mark.parametrize("count", [5, 25, 60])
def test_a_study_leads_with_its_answer_and_nothing_overlaps(opened, count):
    study = results.study(count)
    page = opened(study)
    assert page.inner_text(".lead") == study.effect.headline.headline
    parts = ["The order", "Pair by pair", "The graph", "The effect", "What to check next", "Checks", "Methods"]
    assert page.locator("h2").all_inner_texts() == [f"{k} {part}" for k, part in enumerate(parts, 1)]
    assert page.locator("svg").count() >= 5
    assert page.evaluate(FAULTS) == []
    page.set_viewport_size({"width": 380, "height": 800})
    assert "too wide" not in page.evaluate(FAULTS)


def test_long_names_do_not_overlap(opened):
    labels = [f"a very long description of the measurement, taken at visit number {i}" for i in range(5)] + ["W" * 200]
    assert opened(results.asked_study(labels)).evaluate(FAULTS) == []


def test_the_check_for_overlaps_can_fail(opened):
    page = opened(results.study(5))
    page.add_style_tag(content="text { font-size: 30px !important }")
    assert page.evaluate(FAULTS)


@pytest.mark.parametrize("heat_map", [0, 1])
def test_clicking_a_pair_shows_its_questions_and_replies(opened, heat_map):
    study, labels = results.study(5), results.names(5)
    page = opened(study)
    click_cell(page, heat_map, 3, 1, 5)
    sides = page.locator("#said > div")
    for side, pair in enumerate([(labels[3], labels[1]), (labels[1], labels[3])]):
        score, exchanges = study.scores.to_frame().loc[pair], study.scores.exchanges[pair]
        assert sides.nth(side).locator("h3").inner_text() == f"{pair[0]} \u2192 {pair[1]}: score {score:.3g}"
        assert sides.nth(side).locator(".question").all_inner_texts() == [one.question for one in exchanges]
        assert sides.nth(side).locator(".reply bdi").all_inner_texts() == [one.reply for one in exchanges]
    page.select_option("#first", index=0)
    assert "Knowledge settles this pair." in page.inner_text("#said")


def test_the_clickable_cells_lie_on_the_drawn_ones(opened):
    study, labels = results.study(5), results.names(5)
    page = opened(study)
    score = f"{study.scores.to_frame().loc[labels[0], labels[4]]:.2f}"
    number = page.locator(".drawing:has(.cells)").first.locator("text", has_text=score)
    number.scroll_into_view_if_needed()
    box = number.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.locator("#said h3").first.inner_text().startswith(f"{labels[0]} \u2192 {labels[4]}")


def test_markup_in_names_and_replies_stays_text(opened):
    def script(body):
        return completion(f"{with_logprobs(body)[1]['choices'][0]['message']['content']}. {REPLY}")

    page = opened(results.asked_study(results.MARKUP, script, context="<i>field</i>", controls=False))
    assert page.locator("img, i, svg b, #said b").count() == 0
    assert page.locator("script").count() == 2
    assert page.locator(".chain bdi").all_inner_texts() == results.MARKUP
    assert page.locator("#first option").all_text_contents() == results.MARKUP
    assert set(results.MARKUP) - {results.MARKUP[2]} <= set(page.locator("svg text").all_text_contents())
    assert page.locator(".reply bdi").first.text_content().endswith(REPLY)
    assert results.MARKUP[2] in page.title()
    assert "<i>field</i>" in page.inner_text("dl")


def test_other_pages_are_clean(opened):
    learner = PC()
    learner.bootstrap(results.rows(results.names(12)), 4)
    kinds = [Edge("a", "b"), Edge("a", "b", "bidirected"), Edge("b", "c", "undirected"), Edge("b", "a")]
    best = optimal_orders(results.votes(results.names(130)), time_limit=0.2)
    for result in (learner, CausalGraph(["lone"], kinds), results.study(5).scores, best):
        assert opened(result).evaluate(FAULTS) == []


def test_printing_opens_folded_tables_and_keeps_the_text(opened):
    pdfium = pytest.importorskip("pypdfium2")
    study = results.study(60)
    page = opened(study)
    assert page.locator("details:not([open])").count()
    sheets = [sheet.get_textpage().get_text_range() for sheet in pdfium.PdfDocument(page.pdf(format="A4"))]
    printed, last = "".join("".join(sheets).split()), study.graph.causal_graph_.edges[-1]
    assert len(sheets) <= 18
    assert len(printed) / len(sheets) > 1000  # no run of nearly empty sheets
    assert last.directed and "".join(f"{last.cause}\u2192{last.effect}".split()) in printed
    assert "Torepeatthisrun" in printed
