import { sketch, steps } from '@/server/engine/testing/sketch'

export const SUMMARIES = 5
const STEPS = 40

/** 200 calls, with a summary of 1,200 words after every 40. */
export function summarisedRun(index: number): string {
  const rounds = Array.from({ length: SUMMARIES }, (_, round) => {
    const [from, to] = [round * STEPS + 1, (round + 1) * STEPS]
    return `${steps(from, to, 60, 400 + index)} replace(a${from}..r${to} -> s${round + 1}:1200)`
  })
  return JSON.stringify({
    format: 'pleat',
    version: 1,
    trajectory: sketch(`system user ${rounds.join(' ')} a999`, { name: `run ${index}` }),
  })
}
