/** Installs the programs and models that tests use, so that no test's time limit has to cover a download. */
import {
  apiPython,
  headlessChromium,
  embeddingModel,
  llamaServer,
  postgresPrograms,
  qwenTokenizer,
  randomModel,
  smallModel,
  smallTokenizer,
  trlPython,
} from './tools'

const tools = {
  apiPython,
  headlessChromium,
  embeddingModel,
  llamaServer,
  postgresPrograms,
  smallModel,
  smallTokenizer,
  qwenTokenizer,
  randomModel,
  trlPython,
}

await Promise.all(
  Object.entries(tools).map(async ([name, find]) => {
    const found = await find()
    if (found) console.log(`${name}: ${found}`)
  }),
)
