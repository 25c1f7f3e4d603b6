import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type ComponentProps, type ReactNode, useRef, useState } from "react";
import type { Request } from "../bridge/contract";
import { chooseNeighbour, scrolledByKeys } from "../widgets/focus";
import { clipped } from "../widgets/words";

const ROW_HEIGHT = 28;
export const SHOWN_TEXT = 100_000;

/** A request exactly as it goes out. */
export function RequestView({ request }: { request: Request }): ReactNode {
  return (
    <div className="request">
      <div>
        <span className="method">{request.method}</span> {request.url}
      </div>
      {request.headers.map(([name, value], index) => (
        <div key={index} className="muted">
          {name}: {value}
        </div>
      ))}
      {request.body !== null && <pre {...scrolledByKeys("Body")}>{clipped(request.body, SHOWN_TEXT)}</pre>}
    </div>
  );
}

export const withoutOrigin = (url: string): string => url.replace(/^\w+:\/\/[^/]+(?=\/)/, "");

interface RequestLineProps extends ComponentProps<"button"> {
  request: Request;
  /** Its place in the list, from 0, which tells apart requests to one URL. */
  place: number;
}

export function RequestLine({ request, place, ...button }: RequestLineProps): ReactNode {
  return (
    <button className="list-row" tabIndex={button["aria-current"] ? 0 : -1} onKeyDown={chooseNeighbour} {...button}>
      <span className="ordinal">{place + 1}</span>
      <span className="method">{request.method}</span>
      <span className="clip">{withoutOrigin(request.url)}</span>
    </button>
  );
}

/** A list of requests, beside the whole of the chosen one. */
export function Requests({ requests }: { requests: Request[] }): ReactNode {
  const [wanted, setWanted] = useState(0);
  const chosen = Math.min(wanted, requests.length - 1);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: requests.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    // The chosen row is the list's stop for Tab, so it stays when it is scrolled away.
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), chosen])].toSorted((a, b) => a - b),
  });
  return (
    <div className="master-detail">
      <div ref={scroller} className="scroll">
        <div className="request-list" style={{ height: list.getTotalSize() }}>
          {list
            .getVirtualItems()
            .map(
              ({ index, start }) =>
                requests[index] && (
                  <RequestLine
                    key={index}
                    request={requests[index]}
                    place={index}
                    aria-current={index === chosen}
                    style={{ position: "absolute", top: start }}
                    onClick={() => setWanted(index)}
                  />
                ),
            )}
        </div>
      </div>
      <div className="scroll padded">{requests[chosen] && <RequestView request={requests[chosen]} />}</div>
    </div>
  );
}
