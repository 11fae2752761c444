import type { JobApi } from '../../extension/features/jobs/protocol';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<JobApi>();
