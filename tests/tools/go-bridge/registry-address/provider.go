// Package regaddr takes the place of OpenTofu's package of provider addresses in the build of the Go
// bridge. It forwards to HashiCorp's package, from which that one was forked, and changes only the
// default registry and the Go type of a host name.
package regaddr

import (
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"
	tfhost "github.com/hashicorp/terraform-svchost"
	"github.com/opentofu/svchost"
)

const (
	DefaultProviderRegistryHost     svchost.Hostname = "registry.opentofu.org"
	TransitionalBuiltInProviderHost                  = svchost.Hostname(tfaddr.BuiltInProviderHost)
	BuiltInProviderNamespace                         = tfaddr.BuiltInProviderNamespace
	LegacyProviderNamespace                          = tfaddr.LegacyProviderNamespace
)

type ParserError = tfaddr.ParserError

var ParseProviderPart = tfaddr.ParseProviderPart

// Provider is an address of the form HOSTNAME/NAMESPACE/TYPE.
type Provider struct {
	Hostname  svchost.Hostname
	Namespace string
	Type      string
}

func NewProvider(hostname svchost.Hostname, namespace, typeName string) Provider {
	return fromHashiCorp(tfaddr.NewProvider(tfhost.Hostname(hostname), namespace, typeName))
}

func ParseProviderSource(source string) (Provider, error) {
	parsed, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return Provider{}, err
	}
	address := fromHashiCorp(parsed)
	if hasHost := strings.Count(source, "/") == 2; !hasHost {
		address.Hostname = DefaultProviderRegistryHost
	}
	return address, nil
}

// String also accepts the address of a local binary, which has only a type.
func (p Provider) String() string {
	return strings.Join([]string{p.Hostname.ForDisplay(), p.Namespace, p.Type}, "/")
}

// ForDisplay leaves out the default registry.
func (p Provider) ForDisplay() string {
	return strings.TrimPrefix(p.String(), string(DefaultProviderRegistryHost)+"/")
}

func (p Provider) Equals(other Provider) bool   { return p == other }
func (p Provider) LessThan(other Provider) bool { return p.toHashiCorp().LessThan(other.toHashiCorp()) }
func (p Provider) IsZero() bool                 { return p.toHashiCorp().IsZero() }
func (p Provider) IsBuiltIn() bool              { return p.toHashiCorp().IsBuiltIn() }
func (p Provider) IsLegacy() bool               { return p.Namespace == LegacyProviderNamespace }
func (p Provider) HasKnownNamespace() bool      { return p.toHashiCorp().HasKnownNamespace() }

func fromHashiCorp(p tfaddr.Provider) Provider {
	return Provider{Hostname: svchost.Hostname(p.Hostname), Namespace: p.Namespace, Type: p.Type}
}

func (p Provider) toHashiCorp() tfaddr.Provider {
	return tfaddr.Provider{Hostname: tfhost.Hostname(p.Hostname), Namespace: p.Namespace, Type: p.Type}
}
