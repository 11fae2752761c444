/** The processors that a job may run on, as `uname -m` names them. A recording that names none is from x86-64. */
export const ARCHITECTURES = ['x86_64', 'aarch64'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** All processes of a job load the same probe, so any one tells. */
export function architectureOf(
  processes: readonly { readonly architecture?: Architecture }[],
): Architecture | undefined {
  return processes.find(({ architecture }) => architecture)?.architecture;
}
