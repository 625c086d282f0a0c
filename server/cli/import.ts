import type { OnProgress } from '@/server/formats/progress'
import { openPaths } from '@/server/formats/read'
import { importFiles, type ImportReport } from '@/server/runs/import'
import { findProject, saveProject } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { changeTags } from '@/server/store/table/changes'
import type { PlaceOptions, ReadingOptions } from './options'
import { CLEAR_LINE, formatCount, oneLine, print, printJson, printProblem } from './output'

const REDRAW_MS = 100
const MOST_LISTED = 20

function progressLine(): OnProgress {
  let drawnAt = 0
  return (done, total, path) => {
    if (Date.now() - drawnAt < REDRAW_MS) return
    drawnAt = Date.now()
    const line = `${Math.floor((100 * done) / Math.max(total, 1))}% of ${(total / 1e6).toFixed(1)} MB  ${oneLine(path)}`
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1))
  }
}

function describe({ imported, extended, duplicates, failed, skipped }: ImportReport): string {
  const stored = [
    ...imported.map((run) => ({ ...run, verb: 'imported' })),
    ...extended.map((run) => ({ ...run, verb: 'extended' })),
    ...duplicates.map((run) => ({ ...run, verb: run.updated ? 'updated' : 'duplicate' })),
  ]
  const lines = stored
    .slice(0, MOST_LISTED)
    .map(({ verb, id, name }) => `${verb.padEnd(10)}${id}  ${oneLine(name)}`)
  if (stored.length > MOST_LISTED) lines.push(`… and ${formatCount(stored.length - MOST_LISTED)} more`)
  const counts = Object.entries({ imported, extended, 'already stored': duplicates, failed, skipped })
    .filter(([word, entries]) => word === 'imported' || entries.length > 0)
    .map(([word, entries]) => `${formatCount(entries.length)} ${word}`)
  return [...lines, `${counts.join(', ')}.`].join('\n')
}

export async function printReport(report: ImportReport, asJson = false): Promise<void> {
  for (const warning of report.warnings) printProblem('warning', warning)
  for (const { path, error } of report.failed) printProblem('error', { path, message: error })
  await (asJson ? printJson(report) : print(describe(report)))
}

async function targetOf(store: Store, name: string | undefined): Promise<Store> {
  if (name === undefined) return store
  const project = (await findProject(store, name)) ?? (await saveProject(store, name))
  return { ...store, projectId: project.id }
}

/** Imports, with progress on a terminal, and prints the report. */
export async function importPaths(
  store: Store,
  paths: readonly string[],
  options: ReadingOptions & PlaceOptions,
): Promise<ImportReport> {
  const onProgress = process.stderr.isTTY ? progressLine() : undefined
  const target = await targetOf(store, options.project)
  const report = await importFiles(target, openPaths(paths), {
    columns: options.column,
    onProgress,
  })
  if (onProgress) process.stderr.write(CLEAR_LINE)
  const ids = [...report.imported, ...report.extended, ...report.duplicates].map(({ id }) => id)
  if (options.tag) await changeTags(target, ids, { add: options.tag })
  await printReport(report, options.json)
  return report
}
