import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../widgets/controls";
import { formatCount } from "../widgets/words";

/** The range of one page of a list, and the buttons that turn it if there are more. */
export function usePage(count: number, size: number): { rows: [number, number]; pager: ReactNode } {
  const [wanted, setWanted] = useState(0);
  const page = Math.max(0, Math.min(wanted, Math.ceil(count / size) - 1));
  const [from, to] = [page * size, (page + 1) * size];
  const pager = count > size && (
    <div className="pager row">
      <IconButton icon={ChevronLeft} label="Previous page" disabled={page === 0} onClick={() => setWanted(page - 1)} />
      <span className="muted figures">
        {formatCount(from + 1)}–{formatCount(Math.min(to, count))} of {formatCount(count)}
      </span>
      <IconButton icon={ChevronRight} label="Next page" disabled={to >= count} onClick={() => setWanted(page + 1)} />
    </div>
  );
  return { rows: [from, to], pager };
}
