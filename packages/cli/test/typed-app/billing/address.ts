import { IsDefined } from 'class-validator';

export class Address {
  @IsDefined() lines!: string[];
}
