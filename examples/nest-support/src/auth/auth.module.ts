import { Module } from '@nestjs/common';
import { JwtModule } from '@nestjs/jwt';
import { TypeOrmModule } from '@nestjs/typeorm';
import { settings } from '../settings.js';
import { AuthService } from './auth.service.js';
import { DemoSignInController } from './demo-sign-in.controller.js';
import { JwtStrategy } from './jwt.strategy.js';
import { User } from './user.entity.js';
import { UsersService } from './users.service.js';

@Module({
  imports: [
    TypeOrmModule.forFeature([User]),
    JwtModule.register({ secret: settings.jwtSecret, signOptions: { expiresIn: '8h' } }),
  ],
  controllers: [DemoSignInController],
  providers: [AuthService, JwtStrategy, UsersService],
  exports: [AuthService, UsersService],
})
export class AuthModule {}
