// Sets and reads back the properties whose names a generator could trip over.

import * as fw from "@pulumi/fw";
import * as raw from "@pulumi/raw";

const provider = new raw.Provider("versioned", { rawVersion: "7" });
const names = new raw.Names(
  "odd",
  {
    name: "odd",
    addressLine1: "a",
    addressLine1V2: "b",
    "with-hyphen": "c",
    "1st": "d",
    rawUrn: "e",
    class: "f",
    nested: { pulumiInfo: "g" },
  },
  { provider },
);

export const odd = [
  names.addressLine1,
  names.addressLine1V2,
  names["with-hyphen"],
  names["1st"],
  names.rawUrn,
  names.class,
  names.nested.apply((nested) => nested?.pulumiInfo),
];
export const joined = fw.join("-", ["x", "y"]);
export const config = provider.terraformConfig();
