import { useState, type ReactNode } from 'react'
import { keysText, useCommandGroups } from '../../ui/commands'
import { Dialog } from '../../ui/dialog'
import { useRouter } from '../../ui/link'
import { useOverlays } from '../../ui/overlays/use-overlays'

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const router = useRouter()
  const overlays = useOverlays()
  const [search, setSearch] = useState('')
  const words = search.toLowerCase().split(/\s+/)
  // The dialog hands the focus back as it closes, so the command runs after that.
  const choose = (run: () => void) => () => {
    onClose()
    setTimeout(run)
  }
  const matching = useCommandGroups().map(({ name, commands }) => ({
    name,
    choices: commands
      .filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)))
      .map(({ title, keys, run }) => ({ title, hint: keys && keysText(keys), run: choose(run) })),
  }))
  const searchRuns = {
    title: `Search all runs for “${search}”`,
    run: choose(() => router.push(`/runs?q=${encodeURIComponent(search)}`)),
  }
  const groups = [...matching, { name: 'Search', choices: search.trim() ? [searchRuns] : [] }]
  return (
    <Dialog label="Command palette" onClose={onClose}>
      {overlays && (
        <overlays.Picker
          label="Search or run a command"
          search={search}
          onSearch={setSearch}
          groups={groups.filter(({ choices }) => choices.length > 0)}
        />
      )}
    </Dialog>
  )
}
