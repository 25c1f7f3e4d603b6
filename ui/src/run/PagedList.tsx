import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../widgets/controls";
import { chooseNeighbour } from "../widgets/focus";
import { formatCount } from "../widgets/words";

export const PAGE_SIZE = 50;

interface PagedListProps<T> {
  page: T[];
  /** How many come before this page. */
  skip: number;
  hasMore: boolean;
  /** Ends the words "1–50 of". */
  extent: string;
  onTurn: (skip: number) => void;
  row: (item: T, place: number) => ReactNode;
  detail: (item: T) => ReactNode;
}

/** A page of a list, beside the whole of the chosen item. */
export function PagedList<T>({ page, skip, hasMore, extent, onTurn, row, detail }: PagedListProps<T>): ReactNode {
  const [wanted, setWanted] = useState(0);
  const chosen = page[wanted - skip] ? wanted - skip : 0;
  const item = page[chosen];
  return (
    <div className="master-detail">
      <div className="list-pane">
        <div key={skip} className="scroll trouble-list">
          {page.map((one, index) => (
            <button
              key={index}
              className="list-row"
              aria-current={index === chosen}
              tabIndex={index === chosen ? 0 : -1}
              onClick={() => setWanted(skip + index)}
              onKeyDown={chooseNeighbour}
            >
              {row(one, skip + index)}
            </button>
          ))}
        </div>
        <footer className="row spread">
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={skip === 0}
            onClick={() => onTurn(skip - PAGE_SIZE)}
          />
          <span className="muted clip">
            {page.length > 0 && `${formatCount(skip + 1)}–${formatCount(skip + page.length)} of ${extent}`}
          </span>
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={!hasMore}
            onClick={() => onTurn(skip + PAGE_SIZE)}
          />
        </footer>
      </div>
      {item && detail(item)}
    </div>
  );
}
