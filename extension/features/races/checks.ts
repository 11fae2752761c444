import type { FeatureChecks } from '../../core/checks/check';
import { perLaunch } from '../../core/checks/per-launch';
import { checkMessageRaces } from './messages/message-race';
import { checkAccesses } from './one-sided/check-accesses';
import { checkOriginBuffers } from './one-sided/origin-buffers';

export const RACE_CHECKS: FeatureChecks = {
  kinds: ['rma-race', 'message-race'],
  checks: perLaunch({
    'one-sided accesses': checkAccesses,
    'the buffers of one-sided calls': checkOriginBuffers,
    'receives from any source': checkMessageRaces,
  }),
};
