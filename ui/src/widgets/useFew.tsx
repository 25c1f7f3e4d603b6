import { type ReactNode, useState } from "react";
import { Input } from "./controls";
import { formatCount } from "./words";

/** A row of controls takes about a millisecond to draw, and a wide file has thousands of fields. */
const AT_FIRST = 30;
const EACH_TIME = 100;
const FOUND_AT_A_GLANCE = 15;

interface FewOptions<T> {
  /** What a search looks in. Without it, there is none. */
  textOf?: (item: T) => string;
  /** Whether it shows however far down it is. */
  isKept?: (item: T) => boolean;
}

interface Few<T> {
  shown: T[];
  /** For above the items. */
  search: ReactNode;
  /** For below them. */
  more: ReactNode;
}

/** The first of a list that may be long, with the controls that reach the others. `plural` says what they are. */
export function useFew<T>(items: readonly T[], plural: string, { textOf, isKept }: FewOptions<T> = {}): Few<T> {
  const [query, setQuery] = useState("");
  const [most, setMost] = useState(AT_FIRST);
  const isSearched = textOf !== undefined && items.length > FOUND_AT_A_GLANCE;
  const wanted = query.toLowerCase();
  const matching = isSearched && wanted ? items.filter((item) => textOf(item).toLowerCase().includes(wanted)) : items;
  const shown = matching.filter((item, place) => place < most || isKept?.(item));
  const [label, others] = [`Search the ${plural}`, matching.length - shown.length];
  return {
    shown,
    search: isSearched && <Input label={label} placeholder={label} value={query} onChange={setQuery} />,
    more:
      others > 0 ? (
        <button className="add-button" onClick={() => setMost(most + EACH_TIME)}>
          Show more {plural} ({formatCount(others)} left)
        </button>
      ) : (
        items.length > 0 && shown.length === 0 && <p className="help">Nothing matches.</p>
      ),
  };
}
