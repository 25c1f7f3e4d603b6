// QuickJS asks whether to stop every 10,000 calls, but not inside most of its built-ins. Those that build a long text ask
// as they allocate. The others are made to ask first, and are kept from work that would outlast any limit.
// oxlint-disable-next-line no-unused-expressions -- the runner calls the value of this file
(function lookout(mustStop, noteExhaustion, mostMembers) {
  const LONG = 4096;
  const LONG_PATTERN = 256;
  const COMPARISONS_BETWEEN_LOOKS = 2 ** 26;
  const { apply } = Reflect;
  const { isArray } = Array;
  const { indexOf, slice } = String.prototype;

  function look() {
    // An empty loop soon comes to where QuickJS asks, and what it throws there cannot be caught.
    while (mustStop());
  }

  /** A list with holes can be far longer than one that fits in memory, and a built-in goes through every hole. */
  function measure(list) {
    if (list?.length > mostMembers) noteExhaustion();
    if (list?.length > LONG) look();
    return list;
  }

  function measureWithin(list, depth) {
    measure(list);
    for (let at = 0; depth >= 1 && at < list.length; at++) if (isArray(list[at])) measureWithin(list[at], depth - 1);
  }

  /** A search can compare the whole pattern at each place. One that might take long is first tried piece by piece. */
  function rehearse(text, pattern) {
    if (typeof pattern !== "string" || pattern.length <= LONG_PATTERN) return;
    const step = Math.ceil(COMPARISONS_BETWEEN_LOOKS / pattern.length);
    for (let at = 0; at + step < text.length; at += step) {
      apply(indexOf, apply(slice, text, [at, at + step + pattern.length]), [pattern]);
      look();
    }
  }

  /** `prepare` gets what the function is called on, and its arguments, which it may change. */
  function guard(holder, names, prepare, leastLength = -1) {
    for (const name of names) {
      const native = holder[name];
      holder[name] = {
        [name](...parts) {
          if (leastLength < 0 || this?.length > leastLength) prepare(this, parts);
          return apply(native, this, parts);
        },
      }[name];
    }
  }

  const searches = ["includes", "indexOf", "lastIndexOf"];
  const moves = ["copyWithin", "fill", "join", "reverse", "sort"];
  const search = (text, [pattern]) => (look(), rehearse(text, pattern));
  guard(String.prototype, [...searches, "localeCompare", "replace", "replaceAll", "split"], search, LONG);
  guard(Object.getPrototypeOf(Uint8Array.prototype), [...searches, ...moves], look, LONG);
  guard(Array.prototype, searches, look, LONG);
  guard(Array.prototype, [...moves, "shift", "slice", "splice", "toLocaleString", "unshift"], measure, LONG);
  guard(Array.prototype, ["concat"], (list, others) => {
    measure(list);
    for (let at = 0; at < others.length; at++) if (isArray(others[at])) measure(others[at]);
  });
  guard(Array.prototype, ["flat"], (list, [depth = 1]) => measureWithin(list, depth));
  guard(Array.prototype, ["flatMap"], (list, parts) => {
    const [map, self] = parts;
    const checked = (result) => (isArray(result) ? measure(result) : result);
    if (typeof map === "function") parts[0] = (...given) => checked(apply(map, self, given));
    measure(list);
  });
  guard(String, ["raw"], (_, [template]) => measure(template?.raw));
  // It would go on after its memory is refused. With a function to call for each value, QuickJS asks.
  const same = (_, value) => value;
  guard(JSON, ["stringify"], (_, parts) => (parts[1] ??= same));
});
