import { useState, type ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Menu, MenuItem } from '@/components/ui/menu'
import { counted } from '@/server/common/figures'
import { useCommands } from '../../ui/commands'
import { useDropped } from './file-drop'
import { chosenFiles } from './files'
import { MappingDialog } from './mapping-dialog'
import { FILE_INPUT_ID, type Imports } from './use-imports'

export function ImportControls({ imports }: { imports: Imports }): ReactNode {
  const [isMapping, setMapping] = useState(false)
  useDropped(imports.start)
  const mapped = Object.keys(imports.columns).length
  const others = [
    { title: 'Import a folder', keys: 'Shift+i', run: () => imports.choose('folder') },
    { title: 'Map a data set’s columns', run: () => setMapping(true) },
    { title: 'Add the examples', run: imports.examples.load },
  ]
  useCommands('Import', [{ title: 'Import files', keys: 'i', run: () => imports.choose('files') }, ...others])
  return (
    <>
      {mapped > 0 && (
        <Button variant="quiet" onClick={() => setMapping(true)}>
          {counted(mapped, 'column')} mapped
        </Button>
      )}
      <input
        id={FILE_INPUT_ID}
        type="file"
        multiple
        tabIndex={-1}
        aria-label="Log files"
        className="visually-hidden"
        onChange={({ target }) => {
          if (target.files?.length) imports.start(chosenFiles(target.files))
          target.value = '' // So that the same file can be chosen again.
        }}
      />
      <Menu label="More" variant="quiet">
        {others.map(({ title, run }) => (
          <MenuItem key={title} onClick={run}>
            {title}
          </MenuItem>
        ))}
      </Menu>
      <Button
        variant="primary"
        hint="i"
        title="Or drop files and folders anywhere on the page"
        onClick={() => imports.choose('files')}
      >
        Import files
      </Button>
      {isMapping && (
        <MappingDialog
          columns={imports.columns}
          verb="Use for the next imports"
          onSubmit={imports.setColumns}
          onClose={() => setMapping(false)}
        />
      )}
    </>
  )
}
