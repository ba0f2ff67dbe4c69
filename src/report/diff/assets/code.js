// Code, highlighted, alone or as a diff. `edits.lines` and `edits.bytes` are lists of
// [beforeStart, beforeEnd, afterStart, afterEnd].

const CONTEXT_LINES = 4;
const KEYWORDS = `__global__ __device__ __shared__ break case const constexpr continue do else extern
  false for if inline namespace return sizeof static struct switch template true typedef typename
  using volatile while`.split(/\s+/);
const TYPES = "Array Tensor auto bool char double float int long short unsigned void \\w+_t".split(" ");
const SYNTAX = new RegExp([
  String.raw`(?<comment>//.*|/\*.*?\*/|(?<=\s)# .*)`,
  String.raw`(?<keyword>\b(?:${KEYWORDS.join("|")})\b|#\w+|(?<=^\t(?:@\S+ )?)[a-z][\w.]*)`,
  String.raw`(?<type>\b(?:${TYPES.join("|")})\b|(?<=^|\s)\.\w+)`,
  String.raw`(?<literal>"(?:[^"\\]|\\.)*"|(?<![\w%$.])\d(?:[eE][+-]|[\w.])*)`,
].join("|"), "g");

/** Ranges are [start, end, className]. Returns nodes, each with the classes that cover it. */
function styledText(text, ranges) {
  const changes = ranges.flatMap(([start, end, name]) => [[start, name, 1], [end, name, -1]]);
  changes.sort((a, b) => a[0] - b[0]);
  const depth = {};
  const nodes = [];
  let next = 0;
  for (const [position, name, step] of changes) {
    const classes = Object.keys(depth).filter((key) => depth[key] > 0).join(" ");
    const part = text.slice(next, position);
    if (part) nodes.push(classes ? html("span", { class: classes }, part) : part);
    depth[name] = (depth[name] ?? 0) + step;
    next = position;
  }
  return [...nodes, text.slice(next)];
}

function syntaxRanges(text) {
  return [...text.matchAll(SYNTAX)].map((match) => [
    match.index, match.index + match[0].length,
    Object.keys(match.groups).find((name) => match.groups[name] !== undefined),
  ]);
}

function searchRanges(text, query) {
  const ranges = [];
  const lower = text.toLowerCase();
  for (let at = query ? lower.indexOf(query) : -1; at >= 0; at = lower.indexOf(query, at + query.length)) {
    ranges.push([at, at + query.length, "found"]);
  }
  return ranges;
}

/** Splits `text` into {number, text, marks}. `byteRanges` rise, and count UTF-8 bytes. */
function markedLines(text, byteRanges) {
  const encoder = new TextEncoder();
  const decoder = new TextDecoder();
  const ranges = byteRanges.filter(([start, end]) => start < end);
  let lineStart = 0;
  let first = 0;
  return (text ? text.replace(/\n$/, "").split("\n") : []).map((line, index) => {
    const bytes = encoder.encode(line);
    const column = (byte) => decoder.decode(bytes.subarray(0, Math.max(byte - lineStart, 0))).length;
    const marks = [];
    while (first < ranges.length && ranges[first][1] <= lineStart) ++first;
    for (let i = first; i < ranges.length && ranges[i][0] < lineStart + bytes.length; ++i) {
      marks.push([column(ranges[i][0]), column(ranges[i][1]), "edited"]);
    }
    lineStart += bytes.length + 1;
    return { number: index + 1, text: line, marks };
  });
}

const numberCell = (line, tone) => html("td", { class: `line-number ${tone}` }, line?.number);

function codeCell(line, tone, query) {
  if (!line) return html("td", { class: "text absent" });
  const ranges = [...syntaxRanges(line.text), ...line.marks, ...searchRanges(line.text, query)];
  return html("td", { class: `text ${tone}` }, styledText(line.text, ranges));
}

const LAYOUTS = {
  split: {
    columns: ["gutter", "", "gutter", ""],
    same: (before, after, query) => html("tr", {},
      numberCell(before, ""), codeCell(before, "", query), numberCell(after, ""), codeCell(after, "", query)),
    edit: (removed, added, query) =>
      Array.from({ length: Math.max(removed.length, added.length) }, (_, i) => html("tr", {},
        numberCell(removed[i], removed[i] ? "removed" : "absent"), codeCell(removed[i], "removed", query),
        numberCell(added[i], added[i] ? "added" : "absent"), codeCell(added[i], "added", query))),
  },
  unified: {
    columns: ["gutter", "gutter", ""],
    same: (before, after, query) =>
      html("tr", {}, numberCell(before, ""), numberCell(after, ""), codeCell(after, "", query)),
    edit: (removed, added, query) => [
      ...removed.map((line) => html("tr", {},
        numberCell(line, "removed"), numberCell(null, "removed"), codeCell(line, "removed", query))),
      ...added.map((line) => html("tr", {},
        numberCell(null, "added"), numberCell(line, "added"), codeCell(line, "added", query))),
    ],
  },
};

const codeTable = (columns, rows) => html("table", { class: "code" },
  html("colgroup", {}, columns.map((name) => html("col", { class: name }))), html("tbody", {}, rows));

/** A row that, when clicked, becomes the `count` rows that `makeRows` returns. */
function foldedRows(count, columns, makeRows) {
  const unfold = () => row.replaceWith(fill(document.createDocumentFragment(), {}, makeRows()));
  const row = html("tr", { class: "fold" }, html("td", { colspan: columns },
    html("button", { class: "link", onclick: unfold }, `Show ${plural(count, "unchanged line")}`)));
  return row;
}

/** `view` is {layout, isWhole, query}. Without `isWhole`, lines far from an edit are folded. */
function diffTable(beforeText, afterText, edits, view) {
  const hasBothSides = beforeText !== "" && afterText !== "";
  const marks = hasBothSides ? edits.bytes : [];
  const before = markedLines(beforeText, marks.map((range) => range.slice(0, 2)));
  const after = markedLines(afterText, marks.map((range) => range.slice(2)));
  const layout = hasBothSides ? LAYOUTS[view.layout] : LAYOUTS.unified;
  const rows = [];

  function addSame(beforeStart, afterStart, count, isFirst, isLast) {
    const rowsOf = (from, to) => Array.from({ length: to - from }, (_, i) =>
      layout.same(before[beforeStart + from + i], after[afterStart + from + i], view.query));
    const head = isFirst ? 0 : CONTEXT_LINES;
    const tail = count - (isLast ? 0 : CONTEXT_LINES);
    const holdsQuery = view.query && after.slice(afterStart + head, afterStart + tail)
      .some((line) => line.text.toLowerCase().includes(view.query));
    if (view.isWhole || holdsQuery || tail - head < 3) return rows.push(rowsOf(0, count));
    const fold = foldedRows(tail - head, layout.columns.length, () => rowsOf(head, tail));
    rows.push(rowsOf(0, head), fold, rowsOf(tail, count));
  }

  let [beforeNext, afterNext] = [0, 0];
  edits.lines.forEach(([beforeStart, beforeEnd, afterStart, afterEnd], index) => {
    addSame(beforeNext, afterNext, beforeStart - beforeNext, index === 0, false);
    rows.push(layout.edit(before.slice(beforeStart, beforeEnd), after.slice(afterStart, afterEnd), view.query));
    [beforeNext, afterNext] = [beforeEnd, afterEnd];
  });
  addSame(beforeNext, afterNext, before.length - beforeNext, edits.lines.length === 0, true);
  return codeTable(layout.columns, rows);
}

function listingTable(text, query) {
  return codeTable(["gutter", ""], markedLines(text, []).map((line) =>
    html("tr", {}, numberCell(line, ""), codeCell(line, "", query))));
}

/** For a diff that comes as text. */
function patchTable(patch) {
  const tones = { "+": "added", "-": "removed", "@": "muted" };
  return codeTable([""], patch.trimEnd().split("\n").map((line) =>
    html("tr", {}, html("td", { class: `text ${tones[line[0]] ?? ""}` }, line.replace(/^[-+ ]/, "")))));
}
