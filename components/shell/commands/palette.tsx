import { Command } from 'cmdk'
import { useState, type ReactNode } from 'react'
import { keysText, useCommandGroups } from '../../ui/commands'
import { Dialog } from '../../ui/dialog'
import { useRouter } from '../../ui/link'
import styles from './commands.module.css'

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const router = useRouter()
  const groups = useCommandGroups()
  const [search, setSearch] = useState('')
  const words = search.toLowerCase().split(/\s+/)
  const matches = (title: string): boolean => words.every((word) => title.toLowerCase().includes(word))
  // The dialog hands the focus back as it closes, so the command runs after that.
  const choose = (run: () => void) => () => {
    onClose()
    setTimeout(run)
  }
  return (
    <Dialog label="Command palette" onClose={onClose}>
      <Command
        label="Search or run a command"
        shouldFilter={false}
        vimBindings={false}
        loop
        className={styles.palette}
      >
        <Command.Input value={search} onValueChange={setSearch} placeholder="Search or run a command" />
        <Command.List>
          {groups.map(({ name, commands }, index) => {
            const shown = commands.filter(({ title }) => matches(title))
            return shown.length === 0 ? null : (
              <Command.Group key={index} heading={name}>
                {shown.map(({ title, keys, run }) => (
                  <Command.Item key={title} value={`${index} ${title}`} onSelect={choose(run)}>
                    {title} {keys && <kbd>{keysText(keys)}</kbd>}
                  </Command.Item>
                ))}
              </Command.Group>
            )
          })}
          {search.trim() && (
            <Command.Group heading="Search">
              <Command.Item
                value="search"
                onSelect={choose(() => router.push(`/runs?q=${encodeURIComponent(search)}`))}
              >
                Search all runs for “{search}”
              </Command.Item>
            </Command.Group>
          )}
        </Command.List>
      </Command>
    </Dialog>
  )
}
