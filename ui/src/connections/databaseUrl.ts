export const SQLITE = "sqlite";

/** The parts of a database's URL. For SQLite, `database` is the file. */
export interface DatabaseParts {
  scheme: string;
  user: string;
  host: string;
  port: string;
  database: string;
}

export const NO_PARTS: DatabaseParts = { scheme: "postgres", user: "", host: "", port: "", database: "" };

const SERVER = /^(postgres(?:ql)?|mysql|mariadb):\/\/(?:([^:@/?]*)@)?([^:@/?]*)(?::([^:@/?]*))?(?:\/([^?]*))?$/;

const escaped = (text: string, marks: RegExp): string => text.replace(marks, (mark) => encodeURIComponent(mark));

/** Undefined for a URL that says more than the parts can, such as a password or options. */
export function partsOf(url: string): DatabaseParts | undefined {
  if (url === "") return NO_PARTS;
  const file = /^sqlite:(?:\/\/)?(.*)$/.exec(url)?.[1];
  const [, scheme, user = "", host = "", port = "", database = ""] = SERVER.exec(url) ?? [];
  try {
    if (file !== undefined) return { ...NO_PARTS, scheme: SQLITE, database: decodeURIComponent(file) };
    if (scheme) return { scheme, user: decodeURIComponent(user), host, port, database: decodeURIComponent(database) };
  } catch {
    // A stray `%` is shown as it was written.
  }
  return undefined;
}

/** A URL without the password that is written out in it, and that password. */
export function splitPassword(url: string): [url: string, password?: string] {
  const [, start, password, rest] = /^(\w+:\/\/[^:/?]*):([^/?]+)(@.*)$/.exec(url) ?? [];
  if (password === undefined || password.includes("${")) return [url];
  try {
    return [`${start}${rest}`, decodeURIComponent(password)];
  } catch {
    return [`${start}${rest}`, password];
  }
}

export function urlOf({ scheme, user, host, port, database }: DatabaseParts): string {
  if (scheme === SQLITE) return `sqlite:${escaped(database, /[%?]/g)}`;
  const [who, what] = [user, database].map((part) => escaped(part, /[%?#/@: ]/g));
  return `${scheme}://${who && `${who}@`}${host}${port && `:${port}`}/${what}`;
}
