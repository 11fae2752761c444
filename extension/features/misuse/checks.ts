import type { FeatureChecks } from '../../core/checks/check';
import { perLaunch } from '../../core/checks/per-launch';
import { checkDeclarations } from './arguments/declarations';
import { checkDisplacements } from './arguments/far-displacements';
import { checkBufferFaults } from './buffer-faults';
import { checkLayouts } from './layouts/layout-mismatch';
import { checkMatchedCalls } from './matched-calls';
import { checkProbeReports } from './probe-reports';
import { checkSharedArguments } from './shared-arguments';
import { checkSignedness } from './signedness';
import { checkThreadLevel } from './thread-level';
import { checkUnfinished } from './unfinished';
import { checkWindowBounds } from './window-bounds';

export const MISUSE_CHECKS: FeatureChecks = {
  kinds: [
    'potential-deadlock',
    'collective-mismatch',
    'collective-order',
    'type-mismatch',
    'truncation',
    'invalid-argument',
    'buffer-overlap',
    'buffer-modified',
    'buffer-lifetime',
    'unreceived-message',
    'resource-leak',
    'call-order',
    'thread-level',
    'layout-mismatch',
  ],
  checks: perLaunch({
    'arguments and handles': checkProbeReports,
    'buffers in use': checkBufferFaults,
    'window bounds': checkWindowBounds,
    'messages and collectives': checkMatchedCalls,
    'thread levels': checkThreadLevel,
    'unfinished work': checkUnfinished,
    'buffer layouts': checkLayouts,
    'argument types': checkDeclarations,
    displacements: checkDisplacements,
    'arguments that ranks must agree on': checkSharedArguments,
    'signed and unsigned datatypes': checkSignedness,
  }),
};
