function compare(one, other) {
  const numbers = [one, other].map((cell) => Number((cell.dataset.value ?? "-inf").replace("inf", "Infinity")));
  if (numbers[0] !== numbers[1]) return numbers[0] < numbers[1] ? -1 : 1;
  return one.textContent.localeCompare(other.textContent, undefined, { numeric: true });
}

for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const headers = table.querySelectorAll("th[scope]");
  headers.forEach((header, column) => {
    const sort = () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((each) => each.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...[...body.rows].sort((one, other) => sign * compare(one.cells[column], other.cells[column])));
    };
    header.tabIndex = 0;
    header.addEventListener("click", sort);
    header.addEventListener("keydown", (event) => event.key === "Enter" && sort());
  });
  table.parentElement.querySelector("input")?.addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const row of body.rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  });
}
