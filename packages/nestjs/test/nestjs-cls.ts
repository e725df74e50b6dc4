import { require } from './require-nest.js';

export const { ClsModule, ClsService, ClsServiceManager } = require('nestjs-cls');
