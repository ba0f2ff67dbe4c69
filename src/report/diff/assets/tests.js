// The list of tests. A test's code is drawn only while it is open, so that the page opens at once.

const TESTS_OPEN_AT_FIRST = 3;

/** A <details> whose body `draw` makes when it opens, and again on `redraw()`. */
function lazyDetails(attributes, heading, draw) {
  const body = html("div", { class: "body" });
  const element = html("details", attributes, html("summary", {}, heading), body);
  let isDrawn = false;
  function redraw() {
    isDrawn = element.open;
    body.replaceChildren();
    if (isDrawn) fill(body, {}, [draw()]);
  }
  function setOpen(open) {
    element.open = open;
    redraw();
  }
  element.addEventListener("toggle", () => element.open !== isDrawn && redraw());
  return { element, redraw, setOpen };
}

const lineCounts = (added, removed) => html("span", { class: "counts" },
  html("span", { class: "good" }, `+${added}`), " ", html("span", { class: "bad" }, `−${removed}`));

const kernelsOf = (diff) => [diff.kernel1, diff.kernel2].filter(isShown);
const sourcesOf = (kernel) => kernel.sources?.length > 0 && html("span", { class: "muted" }, kernel.sources.join(", "));

function mentions(kernel, query) {
  kernel.searchText ??= [kernel.filename, kernel.sources, kernel.code, kernel.ptx].join("\n").toLowerCase();
  return kernel.searchText.includes(query);
}

function kernelView(diff, view) {
  const names = new Set(kernelsOf(diff).map((kernel) => kernel.filename));
  const table = (key, edits) => diffTable(diff.kernel1?.[key] ?? "", diff.kernel2?.[key] ?? "", edits, view);
  const ptx = diff.ptx_edits && lazyDetails({ class: "ptx" },
    ["PTX ", lineCounts(diff.new_ptx_lines, diff.removed_ptx_lines)], () => table("ptx", diff.ptx_edits));
  const hasCodeEdits = diff.edits.lines.length > 0;
  const isOnlyInPtx = (kernel) => !kernel.code.toLowerCase().includes(view.query) && mentions(kernel, view.query);
  ptx?.setOpen((!hasCodeEdits && diff.change === "changed") || kernelsOf(diff).some(isOnlyInPtx));

  return html("section", { class: "kernel", "data-kernel": `${diff.change} ${diff.kernel_num}`, tabindex: -1 },
    html("header", {},
      html("code", {}, [...names].join(" → ")),
      diff.change !== "changed" && badge(diff.change, { added: "good", removed: "bad" }[diff.change]),
      sourcesOf(kernelsOf(diff).at(-1)), costBadges(diff.costs)),
    table("code", diff.edits), ptx?.element);
}

/** An entry is a `lazyDetails` with `name` and `matches()`, which says if it passes the filters. */
function changedTestEntry(test, view) {
  const isNamed = () => test.testname.toLowerCase().includes(view.query);
  const visible = () => test.kernel_diffs.filter((diff) =>
    (view.cause === null || diff.cause === view.cause) &&
    (isNamed() || kernelsOf(diff).some((kernel) => mentions(kernel, view.query))));
  const total = (key) => test.kernel_diffs.reduce((sum, diff) => sum + diff[key], 0);
  const [before, after] = [test.test1, test.test2];
  const noun = after.model ? "layers" : "kernels";

  const entry = lazyDetails({ class: "test" }, [
    html("span", { class: "name" }, test.testname),
    before.outcome !== after.outcome && badge(`${before.outcome} → ${after.outcome}`, after.passed ? "good" : "bad"),
    before.kernel_count !== after.kernel_count && badge(`${before.kernel_count} → ${after.kernel_count} ${noun}`),
    costBadges(test.costs),
    lineCounts(total("new_lines"), total("removed_lines")),
  ], () => visible().map((diff) => kernelView(diff, view)));
  return { ...entry, name: test.testname, matches: () => visible().length > 0 };
}

function oneSidedTestEntry(test, label, view) {
  const listing = (kernel) => html("section", { class: "kernel" },
    html("header", {}, html("code", {}, kernel.filename), sourcesOf(kernel)),
    listingTable(kernel.code, view.query),
    kernel.ptx && lazyDetails({ class: "ptx" }, "PTX", () => listingTable(kernel.ptx, view.query)).element);
  const missing = test.kernel_count - test.kernels.length;

  const entry = lazyDetails({ class: "test" }, [
    html("span", { class: "name" }, test.name),
    label(),
    test.outcome !== "passed" && badge(test.outcome, test.outcome === "skipped" ? "" : "bad"),
    html("span", { class: "counts muted" }, plural(test.kernel_count, test.model ? "layer" : "kernel")),
  ], () => [test.kernels.map(listing), missing > 0 && html("p", { class: "muted" }, `${withCommas(missing)} not shown.`)]);
  const matches = () => view.cause === null &&
    (test.name.toLowerCase().includes(view.query) || test.kernels.some((kernel) => mentions(kernel, view.query)));
  return { ...entry, name: test.name, matches };
}

/** Buttons of which one is pressed. `options` maps each title to its value. */
function switcher(options, current, onChange) {
  const buttons = Object.entries(options).map(([title, value]) => {
    const choose = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
      onChange(value);
    };
    const button = html("button", { class: "button", "aria-pressed": String(value === current), onclick: choose }, title);
    return button;
  });
  return html("span", { class: "switcher", role: "group" }, buttons);
}

/** Returns {element, filterByCause(index), linkTo(costChange)}. */
function testList(report, onCauseChange) {
  const view = { layout: innerWidth < 900 ? "unified" : "split", isWhole: false, query: "", cause: null };
  const changed = report.test_diffs.map((test) => changedTestEntry(test, view));
  const entries = [
    ...changed,
    ...report.new_tests.map((test) => oneSidedTestEntry(test, () => badge("new", "good"), view)),
    ...report.removed_tests.map((test) => oneSidedTestEntry(test, () => badge("removed", "bad"), view)),
  ];
  const status = html("span", { class: "muted", role: "status" });
  const search = html("input", {
    type: "search", placeholder: "Search tests and code", "aria-label": "Search tests and code",
    oninput: () => filter(search.value, view.cause),
  });

  function filter(query, cause) {
    Object.assign(view, { query: query.trim().toLowerCase(), cause });
    let count = 0;
    for (const entry of entries) {
      entry.element.hidden = !entry.matches();
      const deservesOpening = view.query !== "" || changed.includes(entry);
      entry.setOpen(!entry.element.hidden && count++ < TESTS_OPEN_AT_FIRST && deservesOpening);
    }
    status.textContent = (count < entries.length ? `${withCommas(count)} of ` : "") + plural(entries.length, "test");
    onCauseChange(cause);
  }

  function restyle(change) {
    Object.assign(view, change);
    for (const entry of entries) entry.redraw();
  }

  function reveal(entry, kernelNumber) {
    if (view.query || view.cause !== null) filter(search.value = "", null);
    entry.setOpen(true);
    const target = entry.element.querySelector(kernelNumber ? `[data-kernel="changed ${kernelNumber}"]` : "summary");
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }

  const positions = new Map(changed.map((entry, index) => [entry.name, index]));
  function linkTo({ testname, kernel_num }) {
    const index = positions.get(testname);
    const isWanted = (diff) => kernel_num === null || (diff.change === "changed" && diff.kernel_num === kernel_num);
    return report.test_diffs[index]?.kernel_diffs.some(isWanted) ? () => reveal(changed[index], kernel_num) : null;
  }

  const openAll = (open) => entries.forEach((entry) => entry.setOpen(open && !entry.element.hidden));
  const element = html("section", { class: "card", id: "tests", hidden: entries.length === 0 && "" },
    html("h2", {}, "Code"),
    html("div", { class: "toolbar controls" }, search,
      switcher({ "Side by side": "split", Unified: "unified" }, view.layout, (layout) => restyle({ layout })),
      switcher({ Changes: false, "Full kernels": true }, view.isWhole, (isWhole) => restyle({ isWhole })),
      html("span", { class: "switcher" },
        html("button", { class: "button", onclick: () => openAll(true) }, "Open all"),
        html("button", { class: "button", onclick: () => openAll(false) }, "Close all")),
      status),
    entries.map((entry) => entry.element));
  filter("", null);
  return { element, linkTo, filterByCause: (cause) => filter(search.value, cause === view.cause ? null : cause) };
}
