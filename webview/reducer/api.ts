import type { ReducerApi } from '../../extension/protocol/reducer';
import { createClient } from '../shared/client';

export const { request, useRequest } = createClient<ReducerApi>();
