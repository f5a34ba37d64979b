"use strict";
// Shows the view that the address names, and hands it the keys that are pressed.

(() => {
  const CONTROLLERS = { conversations: browser, review };
  const views = [...document.querySelectorAll(".view")];
  const scrolled = {};
  let current = null;

  function route() {
    const address = new URLSearchParams(location.hash.slice(1));
    const named = address.has("conversation") ? "conversations" : address.keys().next().value;
    const view = views.find(({ id }) => id === named) ?? $("overview");
    const switched = current && view !== current;
    if (current) scrolled[current.id] = scrollY;
    current = view;
    for (const each of views) each.hidden = each !== view;
    for (const anchor of document.querySelectorAll("nav a")) {
      anchor.setAttribute("aria-current", anchor.hash === `#${view.id}` ? "page" : "false");
    }
    if (switched) {
      view.focus({ preventScroll: true });
      scrollTo(0, view.id in CONTROLLERS ? 0 : (scrolled[view.id] ?? 0));
    }
    CONTROLLERS[view.id]?.show(address);
  }

  function press(event) {
    const typing = event.target.matches("input, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (CONTROLLERS[current.id]?.press(event.key.toLowerCase(), event.repeat)) event.preventDefault();
  }

  document.querySelector("nav").hidden = false;
  addEventListener("hashchange", route);
  addEventListener("keydown", press);
  route();
})();
