// Package linked lets a program link in terraform-provider-random. The provider is an internal
// package, which Go opens only to import paths below that of its module.
package linked

import "github.com/terraform-providers/terraform-provider-random/internal/provider"

// Provider makes the provider.
var Provider = provider.New
