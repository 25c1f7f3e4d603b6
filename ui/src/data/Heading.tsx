import { ChevronDown } from "lucide-react";
import { memo, type PointerEvent, type ReactNode } from "react";
import type { Column, Quality } from "../bridge/contract";
import { startFieldDrag } from "../code/fieldDrag";
import type { Point } from "../document/layout";
import { formatCount } from "../widgets/words";
import { kindName, QUALITY_WORDS, qualitiesOf, titleOf, usualWidth } from "./columns";
import { resizeColumn } from "./store";

interface HeadingProps {
  column: Column;
  place: number;
  left: number;
  width: number;
  /** The quality that the grid is filtered by, if by one of this column. */
  filter: Quality | undefined;
  onFilter: (path: string, quality: Quality) => void;
  onMenu: (place: number, at: Point) => void;
}

/** Its buttons are no tab stops: the column's menu, which the grid's keys open, has all that they do. */
export const Heading = memo(function Heading(props: HeadingProps): ReactNode {
  const { column, place, left, width, filter, onFilter, onMenu } = props;
  const title = titleOf(column);
  const resize = (event: PointerEvent): void => {
    const edge = event.currentTarget;
    if (edge.hasPointerCapture(event.pointerId) && edge.parentElement) {
      resizeColumn(column.path, event.clientX - edge.parentElement.getBoundingClientRect().left);
    }
  };
  return (
    <div role="columnheader" aria-colindex={place + 2} aria-label={title} style={{ left, width }}>
      <div
        className="heading"
        title={`${title}\nDrag it into a setting to use it there.`}
        onPointerDown={(event) => startFieldDrag(event, column.path)}
        onContextMenu={(event) => {
          event.preventDefault();
          onMenu(place, { x: event.clientX, y: event.clientY });
        }}
      >
        <strong className="clip">{title}</strong>
        <span className="muted">{kindName(column)}</span>
      </div>
      <button
        className="icon-button"
        tabIndex={-1}
        aria-label={`Menu of ${title}`}
        title="Profile and actions"
        onClick={({ currentTarget }) => {
          const { x, bottom } = currentTarget.getBoundingClientRect();
          onMenu(place, { x, y: bottom });
        }}
      >
        <ChevronDown />
      </button>
      <div className="quality">
        {qualitiesOf(column).map(([quality, count]) => {
          const words = `${formatCount(count)} ${QUALITY_WORDS[quality]} in ${title}`;
          return (
            count > 0 && (
              <button
                key={quality}
                tabIndex={-1}
                data-quality={quality}
                aria-label={words}
                aria-pressed={filter === quality}
                title={`${words}. Click to show only those.`}
                style={{ flexGrow: count }}
                onClick={() => onFilter(column.path, quality)}
              />
            )
          );
        })}
      </div>
      <div
        className="column-edge"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={resize}
        onDoubleClick={() => resizeColumn(column.path, usualWidth(column))}
      />
    </div>
  );
});
