// The ranking's table, its filters, and which board and pipeline are on show.
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const boards = new Map();

function showRun(board, run, title) {
  const panels = all(`#pipeline [data-board="${board}"] [data-run]`);
  for (const panel of panels) panel.hidden = panel.dataset.run !== run;
  one("#selected").textContent = run ? title : `${title}: no setting has been chosen`;
  one("#export").textContent = commands.export.join(run);
  one("#export").hidden = !run;
  one("#undrawn pre").textContent = commands.report.join(run);
  one("#undrawn").hidden = !run || panels.some((panel) => !panel.hidden);
}

function addFilter(place, label, values, onChange) {
  const select = document.createElement("select");
  select.name = label;
  select.append(new Option("any", ""), ...values.map((value) => new Option(value)));
  select.onchange = () => onChange(select.value);
  place.appendChild(document.createElement("label")).append(label, select);
}

// Makes a board's table, and returns the function that brings its selected run on show.
function openBoard(board) {
  const root = one(`#ranking [data-board="${board}"]`);
  const { columns, filters, rows } = JSON.parse(root.querySelector("script").textContent);
  const runOf = (row) => row[columns.length];
  const cell = (row, name) => row[columns.findIndex((column) => column.name === name)];
  const titleOf = (row) => [cell(row, "pipeline"), cell(row, "setting")].filter(Boolean).join(", ");
  const drawn = new Map(all(`#pipeline [data-board="${board}"] [data-run]`).map(({ dataset }) => [dataset.run, dataset.title]));
  let selected = [runOf(rows[0]), titleOf(rows[0])];

  const table = new DataTable(root.querySelector("table"), {
    data: rows,
    columns: columns.map(({ name, title, decimal }) => ({
      title: DataTable.util.escapeHtml(title),
      className: name,
      defaultContent: "",
      orderSequence: decimal && name !== "seconds" ? ["desc", "asc"] : ["asc", "desc"],
      render: { display: (value) => (value === null ? "" : decimal ? value.toFixed(3) : DataTable.util.escapeHtml(String(value))) },
    })),
    order: [],
    autoWidth: false,
    select: { style: "single", toggleable: false, info: false },
    layout: { topStart: "search", topEnd: "pageLength" },
    language: { entries: { _: "pipelines", 1: "pipeline" } },
    createdRow: (element, row) => element.classList.toggle("drawn", drawn.has(runOf(row))),
  });
  table.row(0).select();
  table.on("select", (event, api, type, [index]) => {
    if (index === undefined) return;
    selected = [runOf(rows[index]), titleOf(rows[index])];
    showRun(board, ...selected);
    one("#selected").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });

  const place = root.querySelector(".filters");
  filters.forEach(([key, values], number) =>
    addFilter(place, key, values, (wanted) =>
      table.search.fixed(key, (text, row) => !wanted || row[columns.length + 1 + number] === wanted).draw(),
    ),
  );

  // The menu reaches runs that are far down the table, or not in it.
  return () => {
    const menu = one("#drawn");
    menu.replaceChildren(new Option("Go to a run with figures…", ""), ...[...drawn].map(([run, title]) => new Option(title, run)));
    menu.hidden = drawn.size < 2;
    menu.onchange = () => {
      selected = [menu.value, drawn.get(menu.value)];
      menu.value = "";
      table.rows().deselect();
      table.rows((index, row) => runOf(row) === selected[0]).select();
      showRun(board, ...selected);
    };
    showRun(board, ...selected);
  };
}

function showBoard() {
  const board = one("#board").selectedIndex;
  for (const part of all("[data-board]")) part.hidden = Number(part.dataset.board) !== board;
  if (!boards.has(board)) boards.set(board, openBoard(board));
  boards.get(board)();
}

one("#board").onchange = showBoard;
showBoard();
