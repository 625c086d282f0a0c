import { z } from 'zod'
import { unwrap } from '@/server/common/control'
import { checkDraft, editDraftSchema, targetsOf } from '@/server/engine/edits'
import { runJob } from '@/server/jobs/queue'
import { readChanges } from '@/server/store/changes'
import { loadLog } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { newId } from '@/server/store/store'
import { IF_LARGE_LOG } from '../../aside/slowness'
import { bodyOf, json, type Operation } from '../operation'

const revision = z
  .int()
  .optional()
  .describe('As `targets` gave it. If the branch has been changed since, the edit is refused.')
const withDraft = z.strictObject({ draft: editDraftSchema, revision })
const named = withDraft.extend({ name: z.string().trim().max(200).optional() })
const made = z.object({ id: z.string().describe('The branch.'), editId: z.string() })

export const listTargets = json(
  'listTargets',
  {
    method: 'GET',
    path: '/runs/{id}/targets',
    rule: 'viewer',
    slow: IF_LARGE_LOG,
    summary: 'The steps and memory calls, with the numbers by which edits and grades name them',
    answer: z.object({
      revision: z.int(),
      targets: z.array(
        z.object({
          target: z.int(),
          kind: z.enum(['step', 'memory-call']),
          lane: z.string(),
          step: z.int().describe('The step itself, or the one that a memory call follows.'),
          text: z.string(),
        }),
      ),
    }),
  },
  async ({ store, params: { id } }) => ({
    revision: (await getLog(store, id)).revision,
    targets: targetsOf(await loadLog(store, id)),
  }),
)

export const checkEdit = json(
  'checkEdit',
  {
    method: 'POST',
    path: '/runs/{id}/check',
    rule: 'viewer',
    slow: IF_LARGE_LOG,
    summary: "The editor's checks of a draft. Nothing is saved",
    body: { 'application/json': withDraft },
    answer: z.object({
      leaks: z
        .array(z.object({ text: z.string(), source: z.string() }))
        .readonly()
        .describe('What the agent could not have known. No recipe trains a draft that has any.'),
      needed: z
        .array(z.object({ text: z.string(), step: z.int(), kept: z.boolean() }))
        .readonly()
        .describe('Facts of the range that a later step uses.'),
      unsupported: z.array(z.string()).readonly().describe('What the summary names, and its range does not.'),
      wording: z.array(z.string()).readonly().describe('Words that betray a teacher.'),
    }),
  },
  async ({ store, request, params }) =>
    unwrap(checkDraft(await loadLog(store, params.id), (await bodyOf(request, withDraft)).draft)),
)

export const createBranch = json(
  'createBranch',
  {
    method: 'POST',
    path: '/runs/{id}/branches',
    rule: 'teacher',
    summary: 'A new branch of a run or a branch, with its first edit',
    body: { 'application/json': named },
    answer: made,
  },
  async ({ store, request, params }) => {
    const { id: parent } = await getLog(store, params.id)
    const order = { ...(await bodyOf(request, named)), parent, id: newId(), editId: newId() }
    return runJob(store, 'edit', { action: 'create', ...order })
  },
)

export const addEdit = json(
  'addEdit',
  {
    method: 'POST',
    path: '/runs/{id}/edits',
    rule: 'teacher',
    summary: 'One more edit on a branch',
    body: { 'application/json': withDraft },
    answer: made,
  },
  async ({ store, request, params }) => {
    const { id } = await getLog(store, params.id)
    return runJob(store, 'edit', {
      action: 'add',
      ...(await bodyOf(request, withDraft)),
      id,
      editId: newId(),
    })
  },
)

export const listEdits = json(
  'listEdits',
  {
    method: 'GET',
    path: '/runs/{id}/edits',
    rule: 'viewer',
    summary: "The history of a branch's edits, newest first",
    answer: z.array(
      z.object({
        editId: z.string(),
        action: z.enum(['add', 'remove', 'restore']),
        title: z.string(),
        author: z.string(),
        createdAt: z.iso.datetime(),
      }),
    ),
  },
  async ({ store, params }) => {
    const { id } = await getLog(store, params.id)
    return (await readChanges(store, id)).map((change) => ({ ...change, editId: change.edit.id }))
  },
)

const changeOfEdit = (action: 'remove' | 'restore', summary: string): Operation =>
  json(
    `${action}Edit`,
    {
      method: 'POST',
      path: `/runs/{id}/edits/{edit}/${action}`,
      rule: 'teacher',
      summary,
      answer: made,
    },
    async ({ store, params }) => {
      const { id } = await getLog(store, params.id)
      return runJob(store, 'edit', { action, id, editId: params.edit ?? '' })
    },
  )

export const removeEdit = changeOfEdit('remove', 'Undoes an edit')
export const restoreEdit = changeOfEdit('restore', 'Puts back an edit that was undone')
