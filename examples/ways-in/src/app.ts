import { createRuntime } from '@countersign/loop';
import { Refund } from './refund.js';

export default createRuntime({ tools: [Refund] });
