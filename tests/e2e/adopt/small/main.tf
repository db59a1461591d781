# Objects that cannot be imported, secrets of every kind, and text that is easy to mangle.

variable "folder" { type = string }

variable "pin" {
  default   = "73920481"
  sensitive = true
}

provider "tls" {
  alias = "direct"
  proxy { from_env = false }
}

resource "random_password" "db" {
  length = 24
}

resource "random_pet" "host" {
  count  = 2
  prefix = "host${count.index}"
}

resource "random_id" "zone" {
  for_each    = toset(["a-b", "a_b", "10.0.0.0/24", "say \"$${hi}\"::"])
  byte_length = 4
  lifecycle { create_before_destroy = true }
}

resource "tls_private_key" "ca" {
  provider  = tls.direct
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 8760
  allowed_uses          = ["cert_signing"]
  is_ca_certificate     = true
  subject { common_name = random_pet.host[0].id }
}

resource "time_static" "issued" {
  depends_on = [tls_self_signed_cert.ca]
}

resource "local_file" "host" {
  count    = 2
  filename = "${var.folder}/host${count.index}.txt"
  content  = random_pet.host[count.index].id
}

resource "local_file" "login" {
  filename = "${var.folder}/login.txt"
  content  = "password: ${random_password.db.result}\n"
}

resource "local_sensitive_file" "settings" {
  filename = "${var.folder}/settings.json"
  content  = jsonencode({ token = "a-token-of-the-tests" })
}

resource "null_resource" "odd" {
  triggers = {
    template  = "$${HOME} $$ %%{if} {braces}"
    lines     = "one \"1\"\n  two \\n\n\né\t\"\"\"\n"
    empty     = ""
    number    = "007"
    "a.b $${c}" = "yes"
    pin       = var.pin
    unmarked  = "a copy of ${nonsensitive(random_password.db.result)}"
  }
}

resource "terraform_data" "note" {
  input = "built in"
}

data "tls_public_key" "ca" {
  private_key_pem = tls_private_key.ca.private_key_pem
}
