import type { KernelApi } from '../../../extension/features/opencl/kernel/protocol';
import { createClient } from '../../shared/client';

export const { request, useRequest } = createClient<KernelApi>();
