// Runs before each script. It gives the script `console`, and gives the runner what is simpler to do from inside.
// oxlint-disable-next-line no-unused-expressions -- the runner calls the value of this file
(function prelude(write, noteVariation) {
  const { defineProperty, freeze, getOwnPropertyDescriptor, getPrototypeOf, preventExtensions } = Object;
  const { ownKeys } = Reflect;
  const compile = Function;
  const isObject = (value) => Object(value) === value;

  function show(value) {
    if (!isObject(value) || value instanceof Error || typeof value === "function") return String(value);
    try {
      return JSON.stringify(value, (_, part) => (part instanceof Set || part instanceof Map ? [...part] : part));
    } catch {
      return String(value);
    }
  }

  const log = (...values) => write(values.map(show).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  globalThis.print = log;
  defineProperty(BigInt.prototype, "toJSON", {
    value() {
      return JSON.rawJSON ? JSON.rawJSON(String(this)) : String(this);
    },
  });

  /** What stands in a record for an object that is not plain, or undefined if nothing can. */
  function plain(object) {
    const kind = Object.prototype.toString.call(object);
    if (kind === "[object Date]") return object.toJSON() ?? NaN;
    if (typeof object.toJSON === "function") return object.toJSON();
    if (object instanceof Set || ArrayBuffer.isView(object)) return [...object];
    if (object instanceof Map) return Object.fromEntries(object);
    return kind === "[object Object]" ? { ...object } : undefined;
  }

  /** Every object that can be reached from a value through data properties. */
  function partsOf(value) {
    const parts = new Set(isObject(value) ? [value] : []);
    for (const part of parts) {
      for (const key of ownKeys(part)) {
        const { value: member, get, set } = getOwnPropertyDescriptor(part, key);
        for (const inner of [member, get, set]) if (isObject(inner)) parts.add(inner);
      }
    }
    return [...parts];
  }

  function succeeds(action) {
    try {
      action();
      return true;
    } catch {
      return false;
    }
  }

  partsOf(globalThis.params).forEach(freeze);
  const before = new Map(ownKeys(globalThis).map((name) => [name, globalThis[name]]));
  const library = getPrototypeOf(globalThis);
  const builtIns = [...before.values(), library, ...Object.values(library)]
    .flatMap((value) => [value, value?.prototype])
    .filter((value) => isObject(value) && value !== globalThis);
  const countBuiltInKeys = () => builtIns.reduce((count, builtIn) => count + ownKeys(builtIn).length, 0);
  const builtInKeys = countBuiltInKeys();

  // While the top level runs, touching the clock or chance is noted.
  const watched = [
    [globalThis, "Date"],
    [globalThis, "performance"],
    [Math, "random"],
  ].flatMap(([holder, name]) => {
    const original = getOwnPropertyDescriptor(holder, name);
    if (!original) return [];
    const get = () => (noteVariation(), original.value);
    defineProperty(holder, name, { get, configurable: true });
    return () => getOwnPropertyDescriptor(holder, name).get === get && defineProperty(holder, name, original);
  });

  /** The value of a name at the top level. `let` and `const` are not properties of anything. */
  function lookUp(name) {
    compile(`"use strict"; let ${name};`);
    return compile(`return ${name};`)();
  }

  /** What the script declared: name, value, and whether the name can be given another value. */
  function declarations(code) {
    // The pattern for any letters takes long to compile.
    const word = /[^\0-~]/.test(code) ? new RegExp("[\\p{ID_Start}$_][\\p{ID_Continue}$]*", "gu") : /[A-Za-z_$][\w$]*/g;
    const written = new Set(code.match(word));
    // The rest are as they were, and compiling a look-up for each would take most of the start.
    const isChanged = (name) => !before.has(name) || !Object.is(before.get(name), globalThis[name]);
    return [...new Set([...written, ...ownKeys(globalThis).filter(isChanged)])].flatMap((name) => {
      let value;
      if (!succeeds(() => (value = lookUp(name)))) return [];
      if (name in globalThis && Object.is(globalThis[name], value)) {
        const isOwn = before.has(name) ? !Object.is(before.get(name), value) : Object.hasOwn(globalThis, name);
        return isOwn ? [{ name, value, isVariable: typeof value !== "function" }] : [];
      }
      return [{ name, value, isVariable: succeeds(compile(`"use strict"; ${name} = ${name};`)) }];
    });
  }

  /** Whether a function is written at the top level, where it can have no variables of its own to remember. */
  function isTopLevel(text, code, others) {
    const start = code.indexOf(text);
    const isInsideOther = others.some((other) => other !== text && other.includes(text));
    return start >= 0 && !isInsideOther && succeeds(() => compile(`${code.slice(0, start)} null`));
  }

  function findState(declared, code) {
    const parts = declared.map(({ value }) => partsOf(value));
    const texts = parts.flat().flatMap((part) => (typeof part === "function" ? [String(part)] : []));
    const canFreeze = (part) =>
      typeof part === "function"
        ? isTopLevel(String(part), code, texts)
        : [Object.prototype, Array.prototype, RegExp.prototype, null].includes(getPrototypeOf(part));
    // An empty list or object is there to be filled.
    const isEmpty = (part) => typeof part === "object" && ownKeys(part).every((key) => key === "length");
    const changing = declared.find(
      ({ isVariable }, index) => isVariable || !parts[index].every(canFreeze) || parts[index].some(isEmpty),
    );
    if (changing) return `\`${changing.name}\` can change`;
    return countBuiltInKeys() === builtInKeys ? undefined : "it changes a built-in object";
  }

  /** Called after the top level. Says why the script has state, or else makes sure that it can never have any. */
  function settle(code, isClassic) {
    watched.forEach((restore) => restore());
    const declared = declarations(code);
    const functions = declared.filter(({ value }) => typeof value === "function").map(({ name }) => name);
    const state = isClassic ? "it is classic JavaScript" : findState(declared, code);
    if (state) return { state, functions };

    const parts = declared.flatMap(({ value }) => partsOf(value));
    parts.forEach((part) => (part instanceof RegExp ? Object.seal(part) : freeze(part)));
    // Freezing these would also forbid a field named `constructor` or `name` in what inherits from them.
    builtIns.forEach(preventExtensions);
    freeze(globalThis);
    const searching = parts.filter((part) => part instanceof RegExp && (part.global || part.sticky));
    const rewind = () => searching.forEach((pattern) => (pattern.lastIndex = 0));
    return { functions, rewind: searching.length > 0 ? rewind : undefined };
  }

  return { lookUp, plain, settle };
});
