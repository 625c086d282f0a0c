import { expect, it } from 'vitest'
import { Slots } from './slots'

it('two processes that take turns on one server each keep a slot', async () => {
  const states = [0, 1].map((id) => ({ id, task: -1, isBusy: false }))
  let tasks = 0
  const [ours, theirs] = [new Slots(2), new Slots(2)]
  const turns = []
  for (const slots of [ours, theirs, ours, theirs]) {
    const turn = await slots.use(
      'arm',
      async ({ slot, warm }) => ((states[slot]!.task = tasks++), [slot, warm]),
      async () => structuredClone(states),
    )
    turns.push(turn.join(' '))
  }
  expect(turns).toEqual(['0 false', '1 false', '0 true', '1 true'])
})
