interface Version<V> {
  readonly file: string
  value: V | undefined
  /** The last file, in their order, that has looked at it. */
  readBy: string
  /** That of the nearest earlier file that has one. */
  earlier: Version<V> | undefined
}

/**
 * A log's files are read one after another, but they grow side by side. State that they share goes in the maps that
 * this makes, where a line sees only what it would have seen in that order. This is multiversion timestamp ordering.
 */
export class FileOrder {
  /** That of the line in hand. Files are in the order of these keys, and the log's own has the empty one. */
  file = ''
  /** True once a line has changed something that a line of a later file had already used. */
  isBroken = false

  map<K, V>(): OrderedMap<K, V> {
    return new OrderedMap(this)
  }
}

export class OrderedMap<K, V> {
  /** The version of the last file that has one. */
  readonly #latest = new Map<K, Version<V>>()

  constructor(private readonly order: FileOrder) {}

  get(key: K): V | undefined {
    const { file } = this.order
    // No file comes before the log's own, so nothing can change what that one has read.
    const version = this.#visible(file === '' ? this.#latest.get(key) : this.#latestOf(key))
    if (version && version.readBy < file) version.readBy = file
    return version?.value
  }

  set(key: K, value: V): void {
    const { file } = this.order
    const latest = this.#latestOf(key)
    const version = this.#visible(latest) as Version<V>
    if (version.readBy > file) this.order.isBroken = true
    if (version.file === file) return void (version.value = value)
    const added = { file, value, readBy: file, earlier: version }
    if (version === latest) return void this.#latest.set(key, added)
    let later = latest
    while (later.earlier && later.earlier !== version) later = later.earlier
    later.earlier = added
  }

  /** The value after all the files. */
  last(key: K): V | undefined {
    return this.#latest.get(key)?.value
  }

  #latestOf(key: K): Version<V> {
    let latest = this.#latest.get(key)
    if (!latest)
      this.#latest.set(key, (latest = { file: '', value: undefined, readBy: '', earlier: undefined }))
    return latest
  }

  #visible(latest: Version<V> | undefined): Version<V> | undefined {
    let version = latest
    while (version && version.file > this.order.file) version = version.earlier
    return version
  }
}
