import { describe, expect, test } from 'vitest'
import { profiled } from '@/server/engine/analysis'
import { measure } from '@/server/engine/log'
import { countWords, PLAIN, sketch, steps } from '@/server/engine/testing/sketch'
import { axisOf, clamped, zoomed } from '../axis'
import { toSvg, type Picture } from '../svg'
import { timelineModel } from './model'
import { sceneOf } from './scene'

const modelOf = (source: string) =>
  timelineModel(profiled(measure(sketch(source), countWords), PLAIN), { lane: 'main' })
const SIZE = { width: 1112, height: 300 }
const labels = ({ marks }: Picture) => marks.flatMap((mark) => (mark.type === 'label' ? [mark.text] : []))
const boxes = ({ marks }: Picture, fill: string) =>
  marks.flatMap((mark) => (mark.type === 'rects' && mark.fill === fill && !mark.radius ? mark.boxes : []))

describe('a run with a nested summary, a mask and a release', () => {
  const model = modelOf(
    `user ${steps(1, 4, 10, 90)} replace(a2..r3 -> s1:20) ${steps(5, 6, 10, 90)} replace(s1..r5 -> s2:22) a7 r7 mask(r6) release(r7) a8`,
  )
  const scene = sceneOf(model, { ...SIZE, budget: 320 })

  test('puts each range over the steps that it replaced', () => {
    expect(model.ranges.map(({ from, to, at, label }) => [from, to, at, label])).toEqual([
      [1, 2, 4, 'summary 1 · ~410 → ~230 · range −90%'],
      [1, 4, 6, 'summary 2 · holds 1 · ~430 → ~232 · range −90%'],
    ])
    const [inner, outer] = scene.regions
    expect([inner!.x, inner!.width, outer!.width]).toEqual([96 + 125, 250, 500])
    expect(outer!.y).toBeGreaterThan(inner!.y)
  })

  test('names its tracks, its budget and the cause of each break', () => {
    expect(labels(scene)).toEqual(
      expect.arrayContaining([
        'budget 320',
        'last 20% of the budget',
        'masked',
        'released',
        'live KV',
        'compaction',
        'masking',
      ]),
    )
  })

  test('caps the one call that is over the budget', () => {
    expect(boxes(scene, 'danger')).toHaveLength(4)
  })
})

test('5,000 calls make no more bars than there are pixels, and keep a one-call peak', () => {
  const model = modelOf(
    `user ${steps(1, 2500, 1, 1)} big:90000 a2501 replace(big) ${steps(2502, 5000, 1, 1)}`,
  )
  const scene = sceneOf(model, SIZE)
  expect(boxes(scene, 'observation').length / 4).toBeLessThan(1000)
  expect(Math.min(...boxes(scene, 'user').filter((_, index) => index % 4 === 1))).toBeLessThan(scene.top + 30)
})

test('on the time axis a context lasts until the next call', () => {
  const { columns } = modelOf('user a1 r1 idle(1) a2 r2 idle(8) a3 r3 idle(1) a4')
  expect(axisOf(columns, 'time').edges.map((edge) => edge / 60_000)).toEqual([0, 1, 9, 10, 11])
  expect(axisOf(modelOf('user a1 r1 a2').columns, 'time').kind).toBe('calls')
})

test('a zoom keeps its point in place, and stays inside the run', () => {
  const axis = axisOf(modelOf(`user ${steps(1, 100)}`).columns, 'calls')
  expect(zoomed({ from: 0, to: 100 }, axis, 0.5, 80)).toEqual({ from: 40, to: 90 })
  expect(clamped({ from: 99, to: 100 }, axis)).toEqual({ from: 96, to: 100 })
})

test('text from a log stays text in the SVG', () => {
  const scene = sceneOf(modelOf('user a1 r1 a2'), {
    ...SIZE,
    findings: [{ call: 1, label: '<script>\u0000' }],
  })
  const svg = toSvg(scene, 'dark', '"><img>')
  expect(svg).toContain('&#60;script&#62;</text>')
  expect(svg).not.toMatch(/<script|<img|NaN/)
})

test('a lane with no call draws without a fault', () => {
  expect(toSvg(sceneOf(modelOf('user'), SIZE), 'light', 'empty')).not.toContain('NaN')
})

test('the model’s window is drawn where there is no budget', () => {
  const model = modelOf(`user ${steps(1, 4, 10, 90)}`)
  expect(labels(sceneOf(model, { ...SIZE, window: 500 }))).toContain('window 500')
  expect(labels(sceneOf(model, { ...SIZE, window: 500, budget: 400 }))).not.toContain('window 500')
})

test('the cost’s label stands clear of every bar', () => {
  const model = modelOf(`user ${steps(1, 40, 10, 90)}`)
  const columns = model.columns.map((column) => ({ ...column, call: { ...column.call, cost: 0.5 } }))
  const { marks } = sceneOf({ ...model, columns }, SIZE)
  const index = marks.findIndex((mark) => mark.type === 'label' && mark.text.includes('$0.50'))
  const [bars, label] = [marks[index - 1], marks[index]] as [{ boxes: number[] }, { y: number }]
  // A label is centred on its y, and its digits are 8 pixels high.
  expect(Math.min(...bars.boxes.filter((_, at) => at % 4 === 1))).toBeGreaterThan(label.y + 5)
})
