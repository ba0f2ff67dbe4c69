// A table that sorts by any column, and whose rows open to show more.

/**
 * A column is {title, value(row), show(row)?, numeric?}; it is left out if no row has a value.
 * `details(row)` makes what an opened row shows. Returns {element, reveal(row), filter(test)}.
 */
function sortableTable(allColumns, rows, details) {
  const columns = allColumns.filter((column) => rows.some((row) => isShown(column.value(row))));
  const body = html("tbody");
  const lines = new Map(rows.map((row) => [row, makeLine(row)]));
  const headings = columns.map((column) =>
    html("th", { scope: "col", class: column.numeric && "number" },
      html("button", { class: "link", onclick: () => sortBy(column) }, column.title)));

  function cell(column, row) {
    const value = column.value(row);
    return isShown(value) ? (column.show ? column.show(row) : String(value)) : "";
  }

  function makeLine(row) {
    const line = { opened: null };
    const [first, ...others] = columns;
    line.toggle = html("button", { class: "link toggle", "aria-expanded": "false" }, cell(first, row));
    line.element = html("tr", { class: "row", onclick: () => setOpen(row, !line.opened) },
      html("td", {}, line.toggle),
      others.map((column) => html("td", { class: column.numeric && "number" }, cell(column, row))));
    return line;
  }

  function setOpen(row, open) {
    const line = lines.get(row);
    line.opened?.remove();
    line.opened = open
      ? html("tr", { class: "details" }, html("td", { colspan: columns.length }, details(row)))
      : null;
    if (open) line.element.after(line.opened);
    line.toggle.setAttribute("aria-expanded", String(open));
  }

  function show(orderedRows) {
    body.replaceChildren();
    for (const row of orderedRows) {
      const { element, opened } = lines.get(row);
      body.append(...[element, opened].filter(isShown));
    }
  }

  function sortBy(column) {
    const heading = headings[columns.indexOf(column)];
    const previous = heading.getAttribute("aria-sort");
    const descending = previous ? previous === "ascending" : Boolean(column.largestFirst);
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const compare = (a, b) => (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true }));
    const known = rows.filter((row) => isShown(column.value(row)));
    known.sort((a, b) => (descending ? -1 : 1) * compare(column.value(a), column.value(b)));
    show([...known, ...rows.filter((row) => !isShown(column.value(row)))]);
  }

  show(rows);
  return {
    element: html("div", { class: "scroll" },
      html("table", { class: "sortable" }, html("thead", {}, html("tr", {}, headings)), body)),
    reveal(row) {
      const line = lines.get(row);
      line.element.hidden = false;
      setOpen(row, true);
      line.element.scrollIntoView({ block: "center" });
      line.toggle.focus({ preventScroll: true });
    },
    filter(test) {
      for (const [row, line] of lines) {
        line.element.hidden = !test(row);
        if (line.element.hidden) setOpen(row, false);
      }
    },
  };
}
