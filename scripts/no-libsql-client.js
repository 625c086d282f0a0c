// Takes the place of @libsql/client in the bundle. See artefacts.js.
export const createClient = undefined
