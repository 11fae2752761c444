import type { WaitsApi } from '../../extension/features/hangs/protocol';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<WaitsApi>();
