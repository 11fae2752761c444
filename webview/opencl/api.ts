import type { OpenClApi } from '../../extension/features/opencl/protocol';
import { createClient } from '../shared/client';

export const { useRequest } = createClient<OpenClApi>();
