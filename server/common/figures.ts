/** How Pleat knows a figure. */
export type FigureSource = 'recorded' | 'exact' | 'estimated'

/** Stands for a figure that is not known, which is not zero. */
export const UNKNOWN = '—'

type Figure = number | null | undefined

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 })

function shown(value: Figure, source: FigureSource | undefined, format: (value: number) => string): string {
  if (value === undefined || value === null) return UNKNOWN
  return (source === 'estimated' ? '~' : '') + format(value).replace('-', '−')
}

/** 12,345. An estimate starts with `~`, here and below. */
export const whole = (value: Figure, source?: FigureSource): string =>
  shown(value, source, (known) => WHOLE.format(known))

/** 950, 12.3k, 131k, 1.2M. */
export const compact = (value: Figure, source?: FigureSource): string =>
  shown(value, source, (known) => {
    const size = Math.abs(known)
    if (size < 999.5) return WHOLE.format(known)
    const [unit, scale] = size < 999_500 ? ['k', 1e3] : size < 999.5e6 ? ['M', 1e6] : ['B', 1e9]
    return (known / scale).toFixed(size / scale < 99.95 ? 1 : 0).replace(/\.0$/, '') + unit
  })

/** Takes a share from 0 to 1. */
export const percent = (value: Figure, source?: FigureSource, digits = 1): string =>
  shown(value, source, (known) => `${(known * 100).toFixed(digits)}%`)

/** $1,234.50. */
const inDollars = (size: number, decimals: number): string =>
  `$${size.toFixed(decimals).replace(/^\d{4,}/, (units) => WHOLE.format(Number(units)))}`

export const dollars = (value: Figure, source?: FigureSource): string =>
  shown(value, source, (known) => {
    const size = Math.abs(known)
    return `${known < 0 ? '-' : ''}${inDollars(size, size === 0 || size >= 0.1 ? 2 : size >= 0.01 ? 3 : 4)}`
  })

/** For the terms of a sum, whose cents alone would not add up to it. */
export const fineDollars = (value: Figure, source?: FigureSource): string =>
  Math.abs(value ?? 0) < 0.1 ? dollars(value, source) : shown(value, source, (known) => inDollars(known, 3))

/** Takes milliseconds. */
export const duration = (value: Figure): string =>
  shown(value, undefined, (known) => {
    if (known < 1000) return `${Math.round(known)} ms`
    if (known < 90_000) return `${Math.round(known / 1000)} s`
    const minutes = Math.round(known / 60_000)
    if (minutes < 120) return `${minutes} min`
    return minutes < 48 * 60
      ? `${(minutes / 60).toFixed(1).replace(/\.0$/, '')} h`
      : `${Math.round(minutes / 1440)} days`
  })

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${whole(count)} ${count === 1 ? noun : plural}`
