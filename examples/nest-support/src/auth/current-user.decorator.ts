import { createParamDecorator } from '@nestjs/common';
import type { User } from './user.entity.js';

export const CurrentUser = createParamDecorator(
  (_, context) => context.switchToHttp().getRequest<{ user: User }>().user,
);
