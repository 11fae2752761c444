import type { WaitsApi } from '../../extension/protocol/waits';
import { createClient } from '../shared/client';

export const { useRequest } = createClient<WaitsApi>();
