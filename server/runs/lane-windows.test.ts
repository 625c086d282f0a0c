import { expect, test } from 'vitest'
import { measure } from '@/server/engine/log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { laneWindows } from './lane-windows'

const windowsOf = (header: Parameters<typeof sketch>[1]) =>
  laneWindows(measure(sketch(`user ${steps(1, 3)}`, header), (text) => text.length))

test('a lane has its model’s window only where that is known and the log names no budget', () => {
  expect(windowsOf({ model: 'gpt-4o' })).toEqual({ main: 128_000 })
  expect(windowsOf({ model: 'my-own' })).toEqual({})
  expect(windowsOf({ model: 'gpt-4o', budget: 900 })).toEqual({})
})
