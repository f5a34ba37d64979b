"use strict";
// The labels that a person gives: kept in the browser, and downloaded for `uaef calibrate`.

const labels = (() => {
  const { store, draw, header, file } = report.review;
  let rows = {};
  let saved = true;

  // Another tab may be labelling too, so the store is read before every use.
  function load() {
    try {
      if (saved) rows = JSON.parse(localStorage.getItem(store)) ?? {};
    } catch {
      saved = false;
    }
  }

  // Queues keep their labels apart: an answer seen again would tell that the judge was unsure.
  const originOf = (queue) => (queue === "sample" ? draw : queue);
  const keyOf = (queue, ref, metric) => JSON.stringify([originOf(queue), ref, metric]);

  function set(queue, ref, { metric, cells }, label) {
    load();
    rows[keyOf(queue, ref, metric)] = { origin: originOf(queue), ref, cells, label };
    try {
      localStorage.setItem(store, JSON.stringify(rows));
    } catch {
      saved = false;
    }
  }

  const get = (queue, ref, metric) => rows[keyOf(queue, ref, metric)]?.label;

  /** All labels of this run, also from its earlier reports. Of two answers, the sample's counts. */
  function lines() {
    const written = new Map();
    for (const { origin, ref, cells, label } of Object.values(rows)) {
      const queue = origin === draw ? "sample" : origin === "undecided" ? origin : "earlier sample";
      const line = [cells, label, ref, queue].join(",");
      if (queue === "sample" || !written.has(ref + cells)) written.set(ref + cells, line);
    }
    return [...written.values()];
  }

  function download() {
    load();
    const text = ["\ufeff" + header, ...lines(), ""].join("\r\n"); // the mark is for Excel
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    element("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  load();
  return { get, set, download, any: () => lines().length > 0, saved: () => saved };
})();
