import type { ReducerApi } from '../../extension/features/reductions/protocol';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<ReducerApi>();
