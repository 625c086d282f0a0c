/** A command whose files cannot grow past a size. The shell gives way to it, so it keeps the process id. */
export const withFileLimit = (
  kilobytes: number | undefined,
  program: string,
  args: readonly string[],
): [string, string[]] =>
  kilobytes === undefined
    ? [program, [...args]]
    : ['bash', ['-c', `ulimit -f ${kilobytes} && exec "$@"`, 'bash', program, ...args]]
