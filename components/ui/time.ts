/** Swedish writes dates as ISO 8601 does, which sorts, lines up in a column, and reads the same everywhere. */
const FORMATS = {
  minute: new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'short' }),
  second: new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'medium' }),
}

/** 2026-01-31 14:05, in the reader's time zone. Takes an ISO string, or milliseconds since 1970. */
export const timeText = (time: string | number, to: keyof typeof FORMATS = 'minute'): string =>
  FORMATS[to].format(new Date(time))
