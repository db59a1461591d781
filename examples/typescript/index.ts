// A signing key and its date of issue, from two Terraform providers.

import * as pulumi from "@pulumi/pulumi";
import * as time from "@pulumi/time";
import * as tls from "@pulumi/tls";

// With the default provider.
const issued = new time.Static("issued", { rfc3339: "2030-05-17T09:00:00Z" });

// With a provider of its own.
const direct = new tls.Provider("direct", { proxies: [{ fromEnv: false }] });
const key = new tls.PrivateKey("key", { algorithm: "ED25519" }, { provider: direct });

// A data source.
const publicKey = tls.getPublicKeyOutput({ privateKeyPem: key.privateKeyPem }, { provider: direct });
// A function that the provider defines.
const date = time.rfc3339ParseOutput(issued.rfc3339);

export const privateKey: pulumi.Output<string> = key.privateKeyPem;
export const fingerprint: pulumi.Output<string> = publicKey.publicKeyFingerprintSha256;
export const weekday: pulumi.Output<string> = date.weekdayName;
