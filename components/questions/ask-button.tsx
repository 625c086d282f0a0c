import dynamic from 'next/dynamic'
import { useState, type ReactNode } from 'react'
import type { RunsView } from '@/components/runs/params'
import { Button } from '@/components/ui/button'
import { useCommands } from '@/components/ui/commands'

const AskDialog = dynamic(async () => (await import('./ask-dialog')).AskDialog, { loading: () => null })

export function AskButton({ view }: { view: RunsView }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  useCommands('Questions', [{ title: 'Ask every run a question', run: () => setOpen(true) }])
  return (
    <>
      <Button onClick={() => setOpen(true)}>Ask a question</Button>
      {isOpen && <AskDialog view={view} onClose={() => setOpen(false)} />}
    </>
  )
}
