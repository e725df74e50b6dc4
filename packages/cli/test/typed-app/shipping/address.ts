import { IsDefined } from 'class-validator';

// The name and the fields of the other Address, with another type.
export default class Address {
  @IsDefined() lines!: number[];
}
