// Lets each table of listing.rs be sorted and filtered. The page is whole without this.

const names = new Intl.Collator(undefined, { numeric: true });

/**
 * A name that was shortened is whole in its tooltip.
 * @param {HTMLTableRowElement} row
 * @returns {string}
 */
function nameOf(row) {
  const name = row.getElementsByTagName("code")[0];
  return name.title || name.textContent || "";
}

/**
 * Rows that tie keep the report's order.
 * @param {HTMLTableRowElement[]} rows
 * @param {number} column
 * @param {1 | -1} direction
 * @returns {HTMLTableRowElement[]}
 */
function sorted(rows, column, direction) {
  const keyed = rows.map((row) => ({ row, name: nameOf(row), value: Number(row.cells[column].dataset.value || -1) }));
  keyed.sort((a, b) => direction * (column === 0 ? names.compare(a.name, b.name) : a.value - b.value));
  return keyed.map(({ row }) => row);
}

/**
 * @param {Element} listing
 * @returns {void}
 */
function enliven(listing) {
  const table = listing.getElementsByTagName("table")[0];
  const headings = [...table.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const filter = listing.querySelector("input");
  const counter = listing.querySelector("output");
  let ordered = rows;

  const show = () => {
    const wanted = filter ? filter.value.trim().toLowerCase() : "";
    const matches = ordered.filter((row) => nameOf(row).toLowerCase().includes(wanted));
    const body = document.createElement("tbody");
    table.tBodies[0].remove();
    matches.forEach((row) => body.append(row));
    table.append(body);
    if (counter) counter.value = wanted && `${matches.length.toLocaleString("en")} of `;
  };

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const ascends = before ? before === "descending" : column === 0;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      ordered = sorted(rows, column, ascends ? 1 : -1);
      show();
    });
  });
  if (filter) {
    filter.hidden = false;
    filter.addEventListener("input", show);
  }
}

document.querySelectorAll(".listing").forEach(enliven);
