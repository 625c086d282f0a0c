import { useMutation } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { useTRPCClient } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Dialog } from '@/components/ui/dialog'
import { Field } from '@/components/ui/field'
import { ErrorNotice } from '@/components/ui/states'
import { lessonOf, type Lesson } from '@/server/engine/bank/lesson'
import { mergedLesson } from '@/server/engine/bank/wording'
import { counted } from '@/server/engine/figures'
import styles from './bank.module.css'
import { useBankParams } from './params'
import { useRefresh } from './use-refresh'

interface Props {
  readonly initial: Lesson
  readonly verb: string
  /** `base` is the text that the form began with. It stays open, with what was typed, if this fails. */
  readonly onSubmit: (lesson: Lesson, base: Lesson) => Promise<unknown>
  readonly onClose: () => void
}

export function LessonForm({ initial, verb, onSubmit, onClose }: Props): ReactNode {
  const [base] = useState(lessonOf(initial))
  const [lesson, setLesson] = useState(base)
  const refresh = useRefresh()
  const save = useMutation({ mutationFn: () => onSubmit(lesson, base).then(refresh), onSuccess: onClose })
  const bound = (
    name: keyof Lesson,
  ): { value: string; onChange: (event: { target: { value: string } }) => void } => ({
    value: lesson[name],
    onChange: ({ target }) => setLesson({ ...lesson, [name]: target.value }),
  })
  return (
    <form
      className={styles.stack}
      onSubmit={(event) => {
        event.preventDefault()
        save.mutate()
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) =>
        key === 'Enter' && (ctrlKey || metaKey) && currentTarget.requestSubmit()
      }
    >
      <Field label="Title">
        <input required autoFocus {...bound('title')} />
      </Field>
      <Field label="Description">
        <textarea rows={2} {...bound('description')} />
      </Field>
      <Field label="Content">
        <textarea required rows={7} {...bound('content')} />
      </Field>
      <ErrorNotice error={save.error} />
      <div className={styles.row}>
        <Button type="submit" variant="primary" disabled={save.isPending}>
          {verb}
        </Button>
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </form>
  )
}

/** Opens the item that it makes. */
export function MergeDialog({
  items,
  onClose,
}: {
  items: readonly (Lesson & { id: string })[]
  onClose: () => void
}): ReactNode {
  const client = useTRPCClient()
  const { set } = useBankParams()
  const [id = '', ...others] = items.map((item) => item.id)
  const merge = async (lesson: Lesson): Promise<void> =>
    set({ item: (await client.bank.merge.mutate({ id, others, lesson })).id })
  return (
    <Dialog title={`Merge ${counted(items.length, 'item')}`} onClose={onClose}>
      <div className={styles.stack}>
        <p className="muted">
          The new item is retrieved wherever one of these would have been. A merge can be undone.
        </p>
        <LessonForm initial={mergedLesson(items)} verb="Merge" onSubmit={merge} onClose={onClose} />
      </div>
    </Dialog>
  )
}
