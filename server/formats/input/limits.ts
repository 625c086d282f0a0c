import { UserError } from '@/server/common/control'

export const MB = 1024 * 1024
const GB = 1024 * MB

/** Stated in docs/importing.md. */
export const LIMITS = {
  /** A record is parsed from one string, and V8's longest is just under 512 MB. */
  recordBytes: 500 * MB,
  /** `JSON.stringify` overflows the stack at a few thousand levels. */
  jsonDepth: 500,
  archiveDepth: 5,
  archiveEntries: 1_000_000,
  /** Any file may unpack to `unpackedBytes`, and a larger one to `unpackRatio` times its size. */
  unpackedBytes: GB,
  unpackRatio: 500,
  /** What the `zstd` program accepts without `--long`. */
  zstdWindowBytes: 128 * MB,
  /** A row group is decoded whole. */
  rowGroupBytes: GB,
  outcomeFileBytes: 64 * MB,
} as const

export const sizeInWords = (bytes: number): string =>
  bytes >= GB ? `${Number((bytes / GB).toFixed(1))} GB` : `${Math.round(bytes / MB)} MB`

/** What a file may still unpack to. An archive and everything nested in it share one allowance. */
export class Expansion {
  private constructor(
    private readonly allowance: { readonly limit: number; used: number },
    private readonly depth: number,
  ) {}

  static of(storedBytes: number): Expansion {
    return new Expansion(
      { limit: Math.max(LIMITS.unpackedBytes, storedBytes * LIMITS.unpackRatio), used: 0 },
      0,
    )
  }

  /** For the members of an archive. */
  inside(): Expansion {
    if (this.depth >= LIMITS.archiveDepth) {
      throw new UserError(`Archives are nested more than ${LIMITS.archiveDepth} deep. Unpack this one first.`)
    }
    return new Expansion(this.allowance, this.depth + 1)
  }

  /** Throws if so many more bytes would be too many. */
  check(bytes: number): void {
    if (this.allowance.used + bytes > this.allowance.limit) {
      throw new UserError(
        `It unpacks to more than ${sizeInWords(this.allowance.limit)}, over ${LIMITS.unpackRatio} times its size. If that is right, unpack it first.`,
      )
    }
  }

  spend(bytes: number): void {
    this.check(bytes)
    this.allowance.used += bytes
  }
}

export function checkEntryCount(count: number): void {
  if (count > LIMITS.archiveEntries) {
    throw new UserError(`The archive has more than ${LIMITS.archiveEntries.toLocaleString('en')} entries.`)
  }
}
