import { ChevronRight, CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

export function Hint({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="hint">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

const NOTICE_ICONS = { error: CircleAlert, warning: TriangleAlert, info: Info, ready: CircleCheck };

export function Notice({ tone, children }: { tone: keyof typeof NOTICE_ICONS; children: ReactNode }): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <Icon aria-label={tone} />
      <div>{children}</div>
    </div>
  );
}

interface FoldProps {
  title: string;
  /** Shown beside the title, such as how many settings inside are set. */
  remark?: string;
  startOpen?: boolean;
  /** Keeps it open, so that a problem inside cannot be hidden. */
  holdOpen?: boolean;
  children: ReactNode;
}

export function Fold({ title, remark, startOpen = false, holdOpen = false, children }: FoldProps): ReactNode {
  const [open, setOpen] = useState(startOpen);
  if (holdOpen && !open) setOpen(true);
  return (
    <section className="fold">
      <button className="fold-title" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <span>{title}</span>
        <span className="muted clip">{remark}</span>
      </button>
      {open && <div className="stack">{children}</div>}
    </section>
  );
}

export function Modal({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // Only a dialog that closes itself gives the focus back, and most are removed instead.
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

/** Text from the engine, in which `backticks` mark names and code. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

/** A label above a control that is not a setting of its own. */
export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="field">
      <span className="help">{label}</span>
      {children}
    </div>
  );
}
