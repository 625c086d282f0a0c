import { existsSync, readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '@/server/system/folders'
import { cliReference } from './cli-reference'

const ROOT = packageRoot()
const PAGES = ['.', 'docs'].flatMap((folder) =>
  readdirSync(path.join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => path.join(folder, name)),
)

const prose = (page) => readFileSync(path.join(ROOT, page), 'utf8').replaceAll(/^ *```.*?^ *```/gms, '')

const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

const linksOf = (page) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
    target: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }))

test('the reference of commands is current; `npm run reference` writes it again', async () => {
  await expect(cliReference()).toMatchFileSnapshot(path.join(ROOT, 'docs/cli.md'))
})

test.each(PAGES)('every link in %s leads to a file and a heading', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(path.join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  )
  expect(broken).toEqual([])
})

test('the README leads to every page', () => {
  const linked = linksOf('README.md').map(({ target }) => target)
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([])
})
