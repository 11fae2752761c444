import type { OpenClApi } from '../../extension/protocol/opencl';
import { createClient } from '../shared/client';

export const { useRequest } = createClient<OpenClApi>();
