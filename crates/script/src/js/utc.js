// Makes UTC the local time of `Date`, so that no result depends on the zone of the machine. A test also fixes the time.
// oxlint-disable-next-line no-unused-expressions -- the runner calls the value of this file
(function utc(fixed) {
  const Native = Date;
  const now = typeof fixed === "number" ? () => fixed : Native.now;
  const { prototype, parse: parseNative, UTC } = Native;
  const { toUTCString } = prototype;
  const define = (holder, name, value) =>
    Object.defineProperty(holder, name, { value, writable: true, configurable: true });

  for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    define(prototype, `get${part}`, prototype[`getUTC${part}`]);
    if (part !== "Day") define(prototype, `set${part}`, prototype[`setUTC${part}`]);
  }
  define(prototype, "getTimezoneOffset", function getTimezoneOffset() {
    return Number.isNaN(this.getTime()) ? NaN : 0;
  });
  define(prototype, "getYear", function getYear() {
    return this.getUTCFullYear() - 1900;
  });
  define(prototype, "setYear", function setYear(year) {
    return this.setUTCFullYear(year >= 0 && year < 100 ? 1900 + Number(year) : year);
  });

  const twoDigits = (number) => String(number).padStart(2, "0");
  function spell(date) {
    const [weekday, day, month, year, clock] = toUTCString.call(date).replace(",", "").split(" ");
    const hour = date.getUTCHours();
    return {
      Date: `${weekday} ${month} ${day} ${year}`,
      Time: `${clock} GMT+0000`,
      LocaleDate: `${twoDigits(date.getUTCMonth() + 1)}/${day}/${year}`,
      LocaleTime: `${twoDigits(hour % 12 || 12)}${clock.slice(2)} ${hour < 12 ? "AM" : "PM"}`,
    };
  }
  const formats = {
    toString: (parts) => `${parts.Date} ${parts.Time}`,
    toDateString: (parts) => parts.Date,
    toTimeString: (parts) => parts.Time,
    toLocaleString: (parts) => `${parts.LocaleDate}, ${parts.LocaleTime}`,
    toLocaleDateString: (parts) => parts.LocaleDate,
    toLocaleTimeString: (parts) => parts.LocaleTime,
  };
  for (const [name, format] of Object.entries(formats)) {
    define(prototype, name, function () {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : format(spell(this));
    });
  }

  const ISO_DATE = /^(\d{4}|[+-]\d{6})(-\d\d){0,2}$/;
  const ZONE = /(?<![a-z])(z|utc?|gmt|[ecmp][sd]t|[wce]es?t)(?![a-z])|:\d\d([.,]\d+)?\s*([ap]m)?\s*[+-]\d/i;
  function parse(value) {
    const text = String(value);
    if (ISO_DATE.test(text) || ZONE.test(text)) return parseNative(text);
    return parseNative(/\dT\d/.test(text) ? `${text}Z` : `${text} GMT`);
  }

  function InUtc(...parts) {
    if (!new.target) return String(new Native(now()));
    if (parts.length === 0) parts.push(now());
    const isText = typeof parts[0] === "string" || parts[0] instanceof String || Array.isArray(parts[0]);
    const time = parts.length > 1 ? [UTC(...parts)] : isText ? [parse(parts[0])] : parts;
    return Reflect.construct(Native, time, new.target);
  }
  InUtc.prototype = prototype;
  Object.entries({ name: "Date", now, parse, UTC }).forEach(([name, value]) => define(InUtc, name, value));
  define(prototype, "constructor", InUtc);
  define(globalThis, "Date", InUtc);
});
