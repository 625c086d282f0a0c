import { useEffect, useState } from 'react'
import { useProject } from '@/components/shell/project'
import { filterOf, useParams, type RunsView } from './params'

const TYPING_PAUSE_MS = 200

/** A text as it was when the typing last paused. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [text])
  return text && settled
}

/** The runs that the page's address picks. */
export function useRunsView(): RunsView {
  const project = useProject()
  const [params, change] = useParams()
  const filter = filterOf({ ...params, q: useSettled(params.q) })
  return { project: project.id, params, filter, change }
}
