import fc from 'fast-check'
import { expect, it } from 'vitest'
import { GrowingJson } from './growing-json'

it('gives what JSON.stringify gives, as long lists grow, shrink and change', () => {
  const version = fc.record({
    length: fc.nat(900),
    changed: fc.nat(900),
    value: fc.jsonValue({ maxDepth: 2 }),
  })
  fc.assert(
    fc.property(fc.array(version, { maxLength: 6 }), (versions) => {
      const json = new GrowingJson()
      for (const { length, changed, value } of versions) {
        const list = Array.from({ length }, (_, index) =>
          index === changed ? value : index % 7 || undefined,
        )
        const whole = { absent: undefined, value, tables: [{ list, 'é"': null }, undefined, { list }] }
        expect(json.bytesOf(whole).toString()).toBe(JSON.stringify(whole))
      }
    }),
    { seed: 23, numRuns: 100 },
  )
})
