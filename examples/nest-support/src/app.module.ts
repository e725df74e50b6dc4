import { providerModel } from '@countersign/example-refund-desk/dist/esm/choose-model.js';
import { CountersignModule } from '@countersign/nestjs';
import { sqliteStore } from '@countersign/store';
import { Module, ValidationPipe } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { AuthModule } from './auth/auth.module.js';
import { findUser, signedInUser } from './auth/demo-users.js';
import { ChatController } from './chat/chat.controller.js';
import { standInModel } from './chat/stand-in-model.js';
import { OrdersModule } from './orders/orders.module.js';
import { settings } from './settings.js';

@Module({
  imports: [
    AuthModule,
    OrdersModule,
    CountersignModule.forRootAsync({
      useFactory: async () => ({
        model: settings.model ? await providerModel(settings.model, process.env) : standInModel,
        instructions: 'You work at the support desk of a shop. Look an order up before you refund it. Answer briefly.',
        store: sqliteStore(settings.sessionsFile),
        refreshPrincipal: ({ id }) => findUser(id),
        inbox: { path: '/inbox', authenticate: signedInUser },
      }),
    }),
  ],
  controllers: [ChatController],
  providers: [{ provide: APP_PIPE, useValue: new ValidationPipe({ whitelist: true, transform: true }) }],
})
export class AppModule {}
