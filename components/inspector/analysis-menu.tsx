import type { ReactNode } from 'react'
import { PROFILE_NAMES, profileFor, PROFILES } from '@/server/engine/cache'
import { Field } from '../ui/field'
import { Popover } from '../ui/menu'
import { NumberInput } from '../ui/number-input'
import { ExactCounts } from './cache/exact-counts'
import { useRun } from './run-state'
import styles from './run.module.css'

/** What the figures are worked out with, where the log does not record them. */
export function AnalysisMenu(): ReactNode {
  const { id, run, lane, settings, params, set } = useRun()
  const own = profileFor(run.skeleton.lanes.find(({ id }) => id === lane)?.model)
  return (
    <Popover variant="quiet" label={`Cache: ${(settings.profile ?? own).label}`}>
      <div className={styles.form} style={{ width: 300, padding: 8 }}>
        <Field label="Cache profile">
          <select
            value={params.profile ?? ''}
            onChange={({ target }) =>
              set({ profile: PROFILE_NAMES.find((name) => name === target.value) ?? null })
            }
          >
            <option value="">By the model: {own.label}</option>
            {PROFILE_NAMES.map((name) => (
              <option key={name} value={name}>
                {PROFILES[name].label}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Budget, in tokens">
          <NumberInput
            eager
            min={1}
            value={params.budget}
            placeholder={String(run.skeleton.budget ?? 'The log names none')}
            onChange={(budget) => set({ budget })}
          />
        </Field>
        <ExactCounts logId={id} />
      </div>
    </Popover>
  )
}
