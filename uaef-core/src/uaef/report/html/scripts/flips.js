"use strict";
// Conversations that flipped since the baseline, side by side.

function drawFlip(flip) {
  const now = byPosition.get(flip.position);
  const side = (title, conversation) => {
    const scores = conversation.scores.filter((score) => score.metric === flip.metric);
    const heading = element("h4", {}, title, element("small", {}, conversation.id));
    return element("div", { class: "side" }, heading, drawJudged(conversation, scores));
  };
  const summary = [
    badge(flip.worse ? "worse" : "better"),
    element("b", {}, flip.repeated ? `Case ${flip.id}` : flip.id),
    element("span", { class: "change" }, flip.change),
    element("span", { class: "opening" }, now.opening),
  ];
  const repeats = "This case has repeats. These are the two trials that differ most.";
  const sides = () => [
    flip.repeated && element("p", { class: "note" }, repeats),
    element(
      "div",
      { class: "sides" },
      side("Baseline", report.earlier[flip.earlier]),
      side("This run", now),
    ),
  ];
  return element("li", {}, fold("flip", summary, sides));
}

for (const metric of new Set(report.flips.map((flip) => flip.metric))) {
  const flips = report.flips.filter((flip) => flip.metric === metric);
  const worse = flips.filter((flip) => flip.worse).length;
  const counts = element("span", {}, ` ${number(worse)} worse, ${number(flips.length - worse)} better`);
  const list = element("ol");
  paged(list, flips, drawFlip);
  $("flips").append(element("article", { class: "card" }, element("h3", {}, metric, counts), list));
}
