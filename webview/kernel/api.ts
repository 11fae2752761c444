import type { KernelApi } from '../../extension/protocol/kernel';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<KernelApi>();
