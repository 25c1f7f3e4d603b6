import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";

const CITIES = ["Oslo", "Tromsø", "Łódź", "Porto", "Leeds", "Graz", "Turku"];
const STATUSES = ["paid", "open", "paid", "cancelled", "shipped"];
const BLOCK_RECORDS = 20_000;

const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

function orderLine(id) {
  const day = `2026-${String((id % 12) + 1).padStart(2, "0")}-${String((id % 28) + 1).padStart(2, "0")}`;
  const customer = `Customer ${id % 9973},c${id % 9973}@example.com,${CITIES[id % 7]}`;
  const item = `SKU-${id % 4001},${(id % 9) + 1},${((id % 50_000) / 100 + 1) | 0}.${id % 10}5`;
  return `${id},${day},${customer},${item},${STATUSES[id % 5]},"Leave it at door ${id % 90}, please"\n`;
}

/** Writes whole blocks of orders until the file has at least this size. */
export function writeOrders(path, bytes) {
  const file = openSync(path, "w");
  let written = writeSync(file, "id,day,name,email,city,sku,qty,price,status,note\n");
  for (let first = 1; written < bytes; first += BLOCK_RECORDS) {
    written += writeSync(file, times(BLOCK_RECORDS, (place) => orderLine(first + place)).join(""));
  }
  // Or the system would still be writing it out while the window is timed.
  fsyncSync(file);
  closeSync(file);
}

export const readOrders = (path) => ({
  id: "read",
  type: "read_file",
  path,
  columns: { id: "integer", day: "date", qty: "integer", price: "decimal" },
});

/** Ten steps. The formula of `edited` makes the grid's first column. */
export const tenSteps = (path) => [
  readOrders(path),
  { id: "rename", type: "map_fields", map: { name: "customer.name", email: "customer.email" } },
  { id: "net", type: "compute", set: { net: "price * qty", vat: "round(net * 0.25, 2)" } },
  { id: "known", type: "filter", where: "qty > 0" },
  { id: "tidy", type: "compute", set: { city: "to_upper(city)", gross: "net + vat" } },
  {
    id: "label",
    type: "script",
    code: "function xform(order) { order.label = `${order.sku}/${order.city}`; return order }",
  },
  { id: "unique", type: "dedupe", key: ["id"] },
  { id: "edited", type: "compute", set: { id: "id + 1" } },
  { id: "chosen", type: "select_fields", fields: ["id", "customer", "label", "gross"] },
  { id: "out", type: "write_file", path: "orders.jsonl" },
];

/** Works on every record, and writes few of them. */
export const longRun = (path) => [
  readOrders(path),
  { id: "net", type: "compute", set: { net: "round(price * qty * 1.25, 2)" } },
  { id: "few", type: "filter", where: "id % 1000 == 1" },
  { id: "out", type: "write_file", path: "few.jsonl" },
];

/** A chain of 200 steps, laid out in ten rows. */
export function bigGraph(path) {
  const step = (place) =>
    place % 2
      ? { id: `s${place}`, type: "filter", where: `qty + ${place} > 0` }
      : { id: `s${place}`, type: "compute", set: { [`f${place}`]: `qty + ${place}` } };
  const steps = [readOrders(path), ...times(199, step)];
  const layout = steps.map(({ id }, place) => [id, [(place % 20) * 168, Math.floor(place / 20) * 144]]);
  return { steps, layout: Object.fromEntries(layout) };
}

export const wideFile = () =>
  times(1001, (row) => times(500, (column) => (row ? `v${(row * 31 + column) % 9973}` : `c${column}`)).join(",")).join(
    "\n",
  );

/** The first record has a cell of 2 MB. */
export const longCellFile = () =>
  `id,text\n${times(1000, (row) => `${row},${"a long story ".repeat(row ? 2 : 161_320)}`).join("\n")}`;
