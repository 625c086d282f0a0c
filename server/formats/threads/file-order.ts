interface Version<V> {
  readonly file: string
  value: V | undefined
  /** The last file, in their order, that has looked at it. */
  readBy: string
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
  readonly #versions = new Map<K, Version<V>[]>()

  constructor(private readonly order: FileOrder) {}

  get(key: K): V | undefined {
    const { file } = this.order
    const [versions, index] = this.#find(key)
    const version = versions[index] as Version<V>
    if (version.readBy < file) version.readBy = file
    return version.value
  }

  set(key: K, value: V): void {
    const { file } = this.order
    const [versions, index] = this.#find(key)
    const version = versions[index] as Version<V>
    if (version.readBy > file) this.order.isBroken = true
    if (version.file === file) version.value = value
    else versions.splice(index + 1, 0, { file, value, readBy: file })
  }

  /** The value after all the files. */
  last(key: K): V | undefined {
    return this.#versions.get(key)?.at(-1)?.value
  }

  #find(key: K): [versions: Version<V>[], index: number] {
    let versions = this.#versions.get(key)
    if (!versions) this.#versions.set(key, (versions = [{ file: '', value: undefined, readBy: '' }]))
    return [versions, versions.findLastIndex(({ file }) => file <= this.order.file)]
  }
}
