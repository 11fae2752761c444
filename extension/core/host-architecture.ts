import type { Architecture } from './architecture';

// Pages see this file's types, and have none of Node's.
declare const process: { readonly arch: string };

/** That of this machine, and so of the jobs that it starts or debugs. A recording may come from another. */
export const HOST_ARCHITECTURE: Architecture = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
