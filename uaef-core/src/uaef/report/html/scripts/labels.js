"use strict";
// The labels that a person gives: kept in the browser, and downloaded for `uaef calibrate`.

const labels = (() => {
  const { store, header, file } = report.review;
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
  const keyOf = (queue, ref, metric) => JSON.stringify([queue, ref, metric]);

  function set(queue, ref, metric, label) {
    load();
    rows[keyOf(queue, ref, metric)] = label;
    try {
      localStorage.setItem(store, JSON.stringify(rows));
    } catch {
      saved = false;
    }
  }

  const get = (queue, ref, metric) => rows[keyOf(queue, ref, metric)];

  /** A question that was answered in both queues has the sample's answer. */
  function lines() {
    const written = new Map();
    for (const queue of ["sample", "undecided"]) {
      for (const { ref, questions } of report.review.queues[queue].items) {
        for (const { metric, cells } of questions) {
          const label = get(queue, ref, metric);
          const question = `${ref} ${metric}`;
          if (label && !written.has(question)) written.set(question, [cells, label, ref, queue]);
        }
      }
    }
    return [...written.values()].map((cells) => cells.join(","));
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
