import type { Cell, Departure, FieldChange, Reckoning, TrailVisit } from "../bridge/contract";

/** One link in the making of a field. Steps that only passed it on are left out. */
export interface Origin {
  how: "read" | "renamed" | "guessed" | "formula" | "made" | "changed" | "absent" | "special";
  step: string;
  path: string;
  value?: Cell;
  reckoning?: Reckoning;
  from: Origin[];
}

/** Formulas that each read several earlier ones would otherwise make a tree without bounds. */
const MOST_LINKS = 200;
const WRAPPED = /^original(\.|(?=\[))/;
const SPECIAL_KEYS = ["$recordId", "$environment", "$fileName", "$sheetName"];

const isWithin = (inner: string, outer: string): boolean =>
  inner.startsWith(outer) && /^$|^[.[]/.test(inner.slice(outer.length));
const overlap = (one: string, other: string): boolean => isWithin(one, other) || isWithin(other, one);

/** Each once, although several records made of the followed one may have been through them. */
const assignmentsOf = ({ reckonings }: TrailVisit): Reckoning[] => [
  ...new Map(reckonings.filter(({ sets }) => sets !== null).map((it) => [it.setting.join("/"), it])).values(),
];

/** Where a field of a departure came from, back to the columns of the source. */
export function originsOf(visits: TrailVisit[], start: TrailVisit, startLeft: Departure, wanted: string): Origin[] {
  let links = 0;

  function arriving(visit: TrailVisit, { arrival }: Departure, path: string): Origin[] {
    const from = visit.arrivals[arrival ?? -1];
    const above = visits.find(({ step }) => step === from?.step);
    const left = above?.departures[from?.departure ?? -1];
    if (!above || !left) return [];
    if (left.refusal && !WRAPPED.test(path)) return [{ how: "made", step: above.step, path, from: [] }];
    return leaving(above, left, left.refusal ? path.replace(WRAPPED, "") : path);
  }

  function assigned(visit: TrailVisit, left: Departure, path: string, earlier: Reckoning[]): Origin | undefined {
    const place = earlier.findLastIndex(({ sets }) => isWithin(path, sets ?? ""));
    const reckoning = earlier[place];
    if (!reckoning) return undefined;
    const read = (field: string): Origin[] => {
      if (++links > MOST_LINKS) return [];
      if (SPECIAL_KEYS.includes(field)) return [{ how: "special", step: visit.step, path: field, from: [] }];
      const own = assigned(visit, left, field, earlier.slice(0, place));
      return own ? [own] : arriving(visit, left, field);
    };
    return { how: "formula", step: visit.step, path, reckoning, from: (reckoning.reads ?? []).flatMap(read) };
  }

  function leaving(visit: TrailVisit, left: Departure, path: string): Origin[] {
    const { step } = visit;
    const ofField = (field: FieldChange): Origin[] => {
      const link = { step, path: field.path, value: field.value };
      const byFormula = left.refusal ? undefined : assigned(visit, left, field.path, assignmentsOf(visit));
      if (byFormula) return [{ ...byFormula, ...link }];
      if (left.arrival === null) return [{ ...link, how: "read", from: [] }];
      if (field.change === "renamed") {
        return [{ ...link, how: field.is_guess ? "guessed" : "renamed", from: arriving(visit, left, field.old_path) }];
      }
      if (field.change === "added") return [{ ...link, how: "made", from: [] }];
      const from = arriving(visit, left, field.path);
      return field.change === "changed" ? [{ ...link, how: "changed", from }] : from;
    };
    const present = left.fields.filter((field) => field.change !== "removed" && overlap(field.path, path));
    return present.length > 0 ? present.flatMap(ofField) : [{ how: "absent", step, path, from: [] }];
  }

  const isRemoved = !startLeft.fields.some(({ path, change }) => path === wanted && change !== "removed");
  return isRemoved ? arriving(start, startLeft, wanted) : leaving(start, startLeft, wanted);
}
