// Package catalog lists what each provider offers. README.md describes every entry.
package catalog

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/cloud"
	. "trestle/providers/internal/model"
)

// Provider is the name of a provider, and the prefix of its types.
type Provider string

const (
	SDK       Provider = "sdk"
	Framework Provider = "fw"
	Raw       Provider = "raw"
)

var (
	stringList = tftypes.List{ElementType: tftypes.String}
	stringSet  = tftypes.Set{ElementType: tftypes.String}
	stringMap  = tftypes.Map{ElementType: tftypes.String}

	id       = Text("id", Computed|Stable)
	name     = Text("name", Required|Replaces)
	key      = Text("key", Optional)
	value    = Text("value", Optional)
	tags     = Attribute("tags", stringMap, Optional)
	revision = Attribute("revision", tftypes.Number, Computed|Integer)
	anything = Attribute("anything", tftypes.DynamicPseudoType, Optional)
)

// Release is 2 if the running binary ends in "release-2", and otherwise 1.
func Release() int {
	const mark = "release-2"
	binary := Must(os.Open(Must(os.Executable())))
	defer binary.Close()
	Must(binary.Seek(-int64(len(mark)), io.SeekEnd))
	if string(Must(io.ReadAll(binary))) == mark {
		return 2
	}
	return 1
}

// Settings is the schema of the provider's configuration.
func (p Provider) Settings() Members {
	region := Text("region", Optional)
	if p == Raw {
		return Members{region, Text("version", Optional), Text("plugin_download_url", Optional)}
	}
	return Members{
		region,
		Text("token", Sensitive),
		Attribute("retries", tftypes.Number, Integer),
		Attribute("insecure", tftypes.Bool, Optional),
		Attribute("zones", stringList, Optional),
		p.oneItemBlock("default_tags", tags),
		Nested("endpoints", List, AsBlock, Text("url", Optional), Text("password", Sensitive)),
	}
}

// Resources lists the provider's resource types.
func (p Provider) Resources() []cloud.Resource {
	if p == Raw {
		return rawResources()
	}
	anonymous := cloud.Resource{Type: string(p) + "_anonymous", Members: Members{id, value, Text("zone", Replaces)}}
	if os.Getenv("TEST_PROVIDER_BETA") != "" || os.Getenv("TEST_PROVIDER_EXTRA") != "" {
		anonymous.Members = append(anonymous.Members, Text("beta", Optional))
	}
	resources := append(p.nestings(), p.thing(), anonymous, p.values(), p.normalising(), p.versioned(Release()))
	if os.Getenv("TEST_PROVIDER_LARGE_SCHEMA") != "" {
		resources = append(resources, p.resource("padding", Text(strings.Repeat("a", 1<<20), Optional)))
	}
	if p == Framework {
		return slices.Concat(resources, frameworkSets(), frameworkIdentities())
	}
	return resources
}

// DataSources lists the provider's data sources.
func (p Provider) DataSources() []cloud.DataSource {
	thing := p.thing()
	sources := []cloud.DataSource{{
		Type:    thing.Type,
		Members: append(readOnly(thing.Members), Text("name", Required)),
		Read:    func(_ cloud.Settings, name string) (Object, error) { return thing.Get(name) },
	}, {
		Type: string(p) + "_settings",
		Members: Members{
			Text("id", Computed), Text("name", Optional), Text("region", Computed),
			Text("token", Computed|Sensitive), Text("generated", Computed|Sensitive),
		},
		Read: func(settings cloud.Settings, _ string) (Object, error) {
			return Object{"id": "settings", "region": settings["region"], "token": settings["token"], "generated": "SECRET-generated"}, nil
		},
	}}
	if p == Framework {
		return append(sources, policy())
	}
	return sources
}

// policy has nested arguments whose names are several words. The log shows how they arrived.
func policy() cloud.DataSource {
	statement := Nested("statement", List, Optional,
		Attribute("not_actions", stringList, Optional), Text("lambda", Optional), Text("allow_a_b", Optional), tags,
		Nested("not_principal", Single, Optional, Text("role_arn", Optional)))
	return cloud.DataSource{
		Type:    "fw_policy",
		Members: Members{Text("name", Optional), statement},
		Read:    func(cloud.Settings, string) (Object, error) { return Object{}, nil },
	}
}

// readOnly turns the members that a resource stores, except its name, into computed ones.
func readOnly(members Members) Members {
	var results Members
	for _, member := range members {
		if member.Name != "name" && member.Name != "timeouts" && !member.Is(WriteOnly) {
			member.Flags = Computed | member.Flags&(Sensitive|Integer)
			member.Members = readOnly(member.Members)
			results = append(results, member)
		}
	}
	return results
}

func (p Provider) resource(suffix string, members ...Member) cloud.Resource {
	return cloud.Resource{Type: string(p) + "_" + suffix, Members: append(Members{id, name}, members...)}
}

func (p Provider) oneItemBlock(name string, members ...Member) Member {
	if p == SDK {
		return Nested(name, List, AsBlock|OneItem, members...)
	}
	return Nested(name, Single, AsBlock, members...)
}
