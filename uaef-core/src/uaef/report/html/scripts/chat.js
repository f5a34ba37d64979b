"use strict";
// Draws a transcript. It knows of scores only what `citations` says, so a review can use it too.

const SPEAKERS = { user: "User", assistant: "Assistant", human_agent: "Human agent" };

/** `citations` maps a message's number to the metrics that rest on it. */
function drawChat(conversation, citations = new Map()) {
  const entries = conversation.chat.map((entry) => {
    const numbers = entry.numbers ?? [];
    const metrics = [...new Set(numbers.flatMap((each) => citations.get(each) ?? []))];
    return element(
      "li",
      {
        class: `entry ${entry.kind}${metrics.length ? " cited" : ""}`,
        "data-numbers": numbers.join(" "),
        tabindex: metrics.length && "-1",
      },
      drawEntry(entry, numbers),
      metrics.length && element("p", { class: "citation" }, `Evidence for ${metrics.join(", ")}`),
    );
  });
  const shortened = "This conversation was too long for the page. The run file has all of it.";
  return element(
    "div",
    { class: "card chat" },
    conversation.shortened && element("p", { class: "notice" }, shortened),
    element("ol", {}, entries),
  );
}

function drawEntry(entry, numbers) {
  const place = numbers.length && element("small", {}, `#${numbers.join(", ")}`);
  if (entry.kind === "aside") return element("p", {}, entry.text);
  if (entry.kind in SPEAKERS) {
    const who = [SPEAKERS[entry.kind], entry.name, entry.time].filter(Boolean).join(" · ");
    return [
      element("p", { class: "speaker" }, who, place),
      element("p", { class: "bubble", dir: "auto" }, entry.text || element("i", {}, "(no text)")),
    ];
  }
  if (entry.kind === "call") {
    const title = ["Tool call", element("code", {}, entry.name), entry.failed && badge("failed")];
    return fold("folded", [...title, place], () => [
      ...listing("Arguments", entry.arguments),
      ...listing("Result", entry.text),
      ...listing("Error", entry.error),
    ]);
  }
  const title = { system: "System prompt", tool: "Tool result" }[entry.kind];
  const text = entry.text ?? report.prompts[entry.prompt];
  return fold("folded", [[title, entry.name].filter(Boolean).join(" · "), place], () =>
    element("pre", {}, text),
  );
}

function listing(title, text) {
  return text ? [element("h4", {}, title), element("pre", {}, text)] : [];
}
