import { expect, test } from 'vitest'
import { measure } from '../log/measure'
import { sketch, steps } from '../testing/sketch'
import { listedWindows } from './defaults'
import { laneWindows } from './window'

function windowsOf(header: Parameters<typeof sketch>[1]) {
  const skeleton = measure(sketch(`user ${steps(1, 3)}`, header), (text) => text.length)
  return laneWindows(skeleton, listedWindows(skeleton))
}

test('a lane has its model’s window only where that is known and the log names no budget', () => {
  expect(windowsOf({ model: 'gpt-4o' })).toEqual({ main: 128_000 })
  expect(windowsOf({ model: 'my-own' })).toEqual({})
  expect(windowsOf({ model: 'constructor' })).toEqual({})
  expect(windowsOf({ model: 'gpt-4o', budget: 900 })).toEqual({})
})
