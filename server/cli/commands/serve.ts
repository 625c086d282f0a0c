import { Command, Option } from 'commander'
import { parsePort, publicUrlOption } from '../options'
import type { ServeOptions } from '../serve'

export const serveCommand = new Command('serve')
  .description('import the paths, if any, and serve the app')
  .argument('[path...]', 'files, folders or archives')
  .addOption(
    new Option('--port <number>', 'the port; 0 for any free one')
      .env('PORT')
      .default(3000)
      .argParser(parsePort),
  )
  .addOption(
    new Option(
      '--host <address>',
      'where to listen (default: 127.0.0.1); beyond loopback it needs --public-url',
    ).env('PLEAT_HOST'),
  )
  .addOption(publicUrlOption('the address that people open; turns accounts on'))
  .option('--accounts', 'ask for a sign-in on loopback too')
  .option('--allow-http', 'accept a public URL without TLS')
  .option('--watch', 'also import logs that appear or grow under the paths')
  .option(
    '--found',
    "import and watch the agents' session folders on this machine, now and at later starts; not with accounts",
  )
  .option('--no-jobs', 'leave jobs to `pleat worker`, except those that need this machine')
  .addOption(new Option('--dev', 'serve from the sources, reloading as they change').hideHelp())
  .action(async (paths: string[], options: ServeOptions, command: Command) => {
    if (options.watch && paths.length === 0) command.error('error: --watch needs a file or a folder')
    const { HostProcess } = await import('@/server/jobs/host-process')
    const jobHost = paths.length > 0 || options.found ? new HostProcess(true) : undefined
    const { serve } = await import('../serve')
    await serve(paths, options, jobHost)
  })
