import { memoryStore } from '@countersign/loop';
import { describeApprovalFaults } from './approval-faults.js';

describeApprovalFaults('memory', () => memoryStore());
