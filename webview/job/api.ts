import type { JobApi } from '../../extension/protocol/job';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<JobApi>();
