// Draws an evaluation: the totals, a confusion matrix, the classes and the samples that changed.

const MOST_MATRIX_CLASSES = 24;
const MOST_CHANGED_ROWS = 1000;

const report = pageData();
const hasLabels = report.accuracy !== null;
const hasFloat = report.agreement !== null;
const tested = report.quantized ? "Quantized" : report.target;

const withId = (id, node) => fill(node, { id }, []);

/** A column is a heading and a function of the row. One that is `false` is left out. */
function tableOf(columns, rows) {
  const shown = columns.filter(Boolean);
  const align = (index) => index > 0 && "number";
  return html("div", { class: "scroll tall" }, html("table", {},
    html("thead", {}, html("tr", {}, shown.map(([heading], i) => html("th", { scope: "col", class: align(i) }, heading)))),
    html("tbody", {}, rows.map((row) =>
      html("tr", {}, shown.map(([, cell], i) => html("td", { class: align(i) }, cell(row))))))));
}

function formatDecibels({ snr_db, max_difference }) {
  return max_difference === 0 ? "exact" : `${snr_db.toFixed(1)} dB`;
}

function totals() {
  const points = 100 * (report.accuracy - report.float_accuracy);
  const noisy = report.outputs.filter((output) => output.snr_db !== null).sort((a, b) => a.snr_db - b.snr_db);
  return html("div", { class: "figures" },
    hasLabels && hasFloat && figure("Float accuracy", formatShare(report.float_accuracy)),
    hasLabels && figure(`${tested} accuracy`, formatShare(report.accuracy),
      hasFloat && `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)} points`),
    hasFloat && figure("Agreement", formatShare(report.agreement), `${withCommas(report.changed.length)} changed`),
    noisy.length > 0 && figure("Least signal to noise", formatDecibels(noisy[0]), noisy[0].name),
    figure(report.has_state ? "Consecutive calls" : "Samples", withCommas(report.samples)));
}

/** All classes, or of many, those that take part in the most errors. */
function matrixClasses() {
  const errors = new Map(report.classes.map((one) => [one.class, 0]));
  for (const { expected, answer, count } of report.confusion) {
    if (expected !== answer) for (const id of [expected, answer]) errors.set(id, errors.get(id) + count);
  }
  const worstFirst = [...errors.keys()].sort((a, b) => errors.get(b) - errors.get(a));
  return worstFirst.slice(0, MOST_MATRIX_CLASSES).sort((a, b) => a - b);
}

function confusionCard() {
  if (report.confusion.length === 0) return null;
  const ids = matrixClasses();
  const cells = new Map(report.confusion.map((cell) => [`${cell.expected} ${cell.answer}`, cell]));
  const rowTotals = new Map(report.classes.map((one) => [one.class, one.expected]));
  const body = html("tbody");

  function cell(expected, answer, key) {
    const count = cells.get(`${expected} ${answer}`)?.[key] ?? 0;
    // The root keeps a single error visible in a large class.
    const share = count && Math.sqrt(count / rowTotals.get(expected));
    return html("td", {
      class: expected === answer && "diagonal",
      style: `--share: ${share}`,
      title: `${expected} taken for ${answer}: ${withCommas(count)}`,
    }, count > 0 && withCommas(count));
  }

  const sides = { count: tested, float_count: "Float" };
  const buttons = Object.entries(sides).map(([key, name]) =>
    html("button", { class: "button", value: key, onclick: () => show(key) }, name));

  function show(key) {
    for (const button of buttons) button.setAttribute("aria-pressed", String(button.value === key));
    body.replaceChildren(...ids.map((expected) =>
      html("tr", {}, html("th", { scope: "row" }, expected), ids.map((answer) => cell(expected, answer, key)))));
  }

  show("count");
  const part = ids.length < report.classes.length
    && ` Of ${withCommas(report.classes.length)} classes, these take part in the most errors.`;
  return withId("confusion", card("Confusion matrix",
    html("p", { class: "muted" }, `A row is ${hasLabels ? "a label" : "the float model's answer"}, and a column an answer.`, part),
    hasLabels && hasFloat && html("div", { class: "toolbar" }, buttons),
    html("div", { class: "scroll" }, html("table", { class: "matrix" },
      html("thead", {}, html("tr", {}, html("th"), ids.map((id) => html("th", { scope: "col" }, id)))), body))));
}

function classesCard() {
  if (report.classified === null) return null;
  const share = (one, right) => (one.expected > 0 ? formatShare(right / one.expected) : "");
  const result = (one) => html("span", { class: one.right < one.float_right && "bad" }, share(one, one.right));
  return withId("classes", card("Classes",
    html("p", { class: "muted" }, "Of ", html("code", {}, report.classified.output), `: ${report.classified.rule}.`),
    tableOf([
      ["Class", (one) => `${one.class} ${report.class_names[one.class] ?? ""}`.trim()],
      (hasLabels || hasFloat) && [hasLabels ? "Labels" : "In float", (one) => withCommas(one.expected)],
      hasLabels && hasFloat && ["Float", (one) => share(one, one.float_right)],
      (hasLabels || hasFloat) && [hasLabels ? tested : "Agreement", result],
      ["Answered", (one) => withCommas(one.answered)],
    ], report.classes)));
}

function changedCard() {
  if (report.changed.length === 0) return null;
  const effect = (one) => (one.label === one.answer && badge("now right", "good"))
    || (one.label === one.float_answer && badge("now wrong", "bad"));
  const others = report.changed.length - MOST_CHANGED_ROWS;
  return withId("changed", card("Samples that changed",
    tableOf([
      ["Sample", (one) => one.sample],
      report.classified.answers_per_sample > 1 && ["Changed answers; the first:", (one) => withCommas(one.changed_answers)],
      hasLabels && ["Label", (one) => one.label],
      ["Float", (one) => one.float_answer],
      [tested, (one) => one.answer],
      hasLabels && ["", effect],
    ], report.changed.slice(0, MOST_CHANGED_ROWS)),
    others > 0 && html("p", { class: "muted" }, `And ${withCommas(others)} more, in --json.`)));
}

function outputsCard() {
  const compared = report.outputs.filter((output) => output.snr_db !== null || output.max_difference === 0);
  return compared.length > 0 && withId("outputs", card("Outputs against float", tableOf([
    ["Output", (output) => output.name],
    ["Signal to noise", formatDecibels],
    ["Largest difference", (output) => output.max_difference?.toPrecision(3) ?? "not finite"],
  ], compared)));
}

/** The best measure of quality that the test set allows. */
function qualityMeasure() {
  if (hasLabels) return { name: "Accuracy", of: (recipe) => recipe.accuracy, format: formatShare };
  if (hasFloat) return { name: "Agreement", of: (recipe) => recipe.agreement, format: formatShare };
  return { name: "Signal to noise", of: (recipe) => recipe.snr_db, format: (db) => `${db.toFixed(1)} dB` };
}

/** One point for each recipe. One without noise has no decibels, and goes at the top. */
function recipePlot(recipes, quality, key, label, format) {
  const known = recipes.map(quality.of).filter((value) => value !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const widest = 1.2 * Math.max(...recipes.map((recipe) => recipe[key]), 1);
  const height = (value) => (value === null ? 0.86 : 0.2 + 0.55 * ((value - least) / (most - least) || 0));
  const points = recipes.map((recipe, index) => {
    const [x, y] = [`${(100 * recipe[key]) / widest}%`, `${100 * (1 - height(quality.of(recipe)))}%`];
    return [
      svg("circle", { class: recipe.is_chosen && "chosen", cx: x, cy: y, r: recipe.is_chosen ? 6 : 4 }),
      svg("text", { x, y, dx: -8, dy: index % 2 === 0 ? 20 : -10 }, recipe.name),
    ];
  });
  const ticks = known.length === 0 ? [] : [...new Set([least, most])].map((value) =>
    svg("text", { x: 4, y: `${100 * (1 - height(value))}%`, dy: 4 }, quality.format(value)));
  return html("div", {},
    svg("svg", { class: "recipes", role: "img", "aria-label": `${quality.name} against ${label}` }, ticks, points),
    html("div", { class: "ends muted" }, ["0", label, format(widest)].map((text) => html("span", {}, text))));
}

/** The recipes, with the chosen one under the name of any that it equals. */
function distinctRecipes() {
  const chosen = report.recipes.find((recipe) => recipe.name === "chosen");
  const equalsChosen = (recipe) => ["snr_db", "estimated_cycles", "flash_bytes"].every((key) => recipe[key] === chosen?.[key]);
  const isNamed = report.recipes.filter(equalsChosen).length > 1;
  return report.recipes.filter((recipe) => recipe !== chosen || !isNamed)
    .map((recipe) => ({ ...recipe, is_chosen: equalsChosen(recipe) }));
}

function recipesCard() {
  if (report.recipes === undefined) return null;
  const recipes = distinctRecipes();
  const quality = qualityMeasure();
  const shown = (value) => (value === null ? "exact" : quality.format(value));
  return withId("recipes", card(`${quality.name} against cost`,
    html("p", { class: "muted" }, `Higher is better. Costs are estimated for ${report.recipes_priced_on}.`),
    html("div", { class: "columns" },
      recipePlot(recipes, quality, "estimated_cycles", "cycles", formatCount),
      recipePlot(recipes, quality, "flash_bytes", "flash", formatBytes)),
    tableOf([
      ["Recipe", (recipe) => [recipe.name, recipe.is_chosen && [" ", badge("evaluated", "good")]]],
      [quality.name, (recipe) => shown(quality.of(recipe))],
      (hasLabels || hasFloat) && ["Signal to noise", (recipe) => (recipe.snr_db === null ? "exact" : `${recipe.snr_db.toFixed(1)} dB`)],
      ["Cycles", (recipe) => formatCount(recipe.estimated_cycles)],
      ["Flash", (recipe) => formatBytes(recipe.flash_bytes)],
    ], recipes)));
}

const gateBadge = (gate) =>
  badge(`${gate.name} ${gate.met ? "at least" : "below"} ${formatShare(gate.least)}`, gate.met ? "good" : "bad");

fill(document.querySelector("main"), {}, [
  html("div", { class: "brand" }, "strop eval"),
  html("h1", {}, `${report.model} on ${report.target} `,
    report.verified ? badge("verified", "good") : badge("not verified", "bad"),
    report.gates.map((gate) => [" ", gateBadge(gate)])),
  !report.verified && html("p", { class: "bad" }, report.verification.summary),
  totals(),
  html("div", { class: "columns" }, confusionCard(), classesCard(), changedCard(), outputsCard()),
  recipesCard(),
]);
