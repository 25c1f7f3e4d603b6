// QuickJS asks whether to stop only every 10,000 calls, which is minutes if each goes through a long text or list. Those
// that build one ask as they allocate. These allocate nothing, and so are made to ask first.
// oxlint-disable-next-line no-unused-expressions -- the runner calls the value of this file
(function lookout(mustStop) {
  const LONG = 4096;
  const { apply } = Reflect;
  const searches = ["includes", "indexOf", "lastIndexOf"];
  const moves = [...searches, "copyWithin", "fill", "reverse", "sort"];
  for (const [holder, names] of [
    [String.prototype, [...searches, "localeCompare", "replace", "replaceAll", "split"]],
    [Array.prototype, [...moves, "shift", "splice", "unshift"]],
    [Object.getPrototypeOf(Uint8Array.prototype), moves],
  ]) {
    for (const name of names) {
      const native = holder[name];
      holder[name] = {
        [name](...parts) {
          // An empty loop soon comes to where QuickJS asks, and what it throws there cannot be caught.
          if (this?.length > LONG) while (mustStop());
          return apply(native, this, parts);
        },
      }[name];
    }
  }
});
