// Shows the scores and replies of the chosen pair. Text goes in only through textContent, so it never becomes markup.
"use strict";

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));

const stored = document.getElementById("pairs");
if (stored) explore(JSON.parse(stored.textContent));

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function explore({ names, scores, shares, among, replies, texts, start }) {
  const [panel, first, second, said] = ["pair", "first", "second", "said"].map((id) => document.getElementById(id));
  const anyReplies = Object.keys(replies).length > 0;
  const maps = document.querySelectorAll(".cells");

  function direction(cause, effect) {
    const side = add(said, "div");
    const score = scores[cause][effect];
    add(side, "h3", `${names[cause]} \u2192 ${names[effect]}: ${score === null ? "not asked" : `score ${score}`}`);
    const exchanges = replies[`${cause},${effect}`];
    if (score === null) add(side, "p", "Knowledge settles this pair.");
    else if (!exchanges && anyReplies) add(side, "p", "Its replies are not in this page.");
    let asked = null;
    for (const [question, reply, reading, ...citations] of exchanges ?? []) {
      if (question !== asked) {
        add(side, "p", texts[question], "question");
        citations.forEach((citation, k) => add(side, "p", `[${k + 1}] ${texts[citation]}`, "citation"));
      }
      asked = question;
      const line = add(side, "p", "", "reply");
      add(line, "bdi", texts[reply]);
      add(line, "span", ` (${texts[reading]})`, "reading");
    }
  }

  function show(row, column) {
    [first.selectedIndex, second.selectedIndex] = [row, column];
    const step = 100 / names.length;
    for (const map of maps) {
      const place = { top: row * step, left: column * step, width: step, height: step };
      for (const [side, percent] of Object.entries(place)) map.firstChild.style[side] = `${percent}%`;
    }
    said.replaceChildren();
    if (row === column) return add(said, "p", "Choose two different variables.");
    if (shares) add(said, "p", `${names[row]} comes before ${names[column]} in ${texts[shares[row][column]]} of ${among}.`);
    direction(row, column);
    direction(column, row);
  }

  function cellAt(map, event) {
    const box = map.getBoundingClientRect();
    const index = (share) => Math.max(0, Math.min(names.length - 1, Math.floor(share * names.length)));
    return [index((event.clientY - box.top) / box.height), index((event.clientX - box.left) / box.width)];
  }

  for (const select of [first, second]) {
    for (const name of names) add(select, "option", name);
    select.addEventListener("change", () => show(first.selectedIndex, second.selectedIndex));
  }
  for (const map of maps) {
    map.addEventListener("mousemove", (event) => (map.title = cellAt(map, event).map((i) => names[i]).join(" \u2192 ")));
    map.addEventListener("click", (event) => {
      show(...cellAt(map, event));
      panel.scrollIntoView({ block: "nearest" });
    });
  }
  panel.hidden = false;
  show(...start);
}
