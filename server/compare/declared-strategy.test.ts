import { expect, it } from 'vitest'
import { declaredStrategy } from './declared-strategy'

it.each([
  [['nightly', 'strategy:payback', 'arm:strategy'], 'payback'],
  [['strategy:mask+summarize:threshold=0.6'], 'mask+summarize'],
  [['qwen3 · acm:hint=false'], 'acm'],
  [['strategy:payback', 'arm:holdout'], undefined],
  [['team · blue'], undefined],
])('the tags %j declare %s', (tags, name) => expect(declaredStrategy(tags)).toBe(name))
