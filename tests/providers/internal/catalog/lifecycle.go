package catalog

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/cloud"
	. "trestle/providers/internal/model"
)

func (p Provider) thing() cloud.Resource {
	grant := Members{key, value, Text("secret", Sensitive)}
	rule := grant
	if p == Framework {
		rule = append(Members{Text("secret_wo", WriteOnly)}, grant...)
	}
	thing := p.resource("thing",
		value,
		Text("zone", Replaces),
		Attribute("size", tftypes.Number, Integer),
		Text("password", Sensitive),
		Text("password_wo", WriteOnly),
		Attribute("password_wo_version", tftypes.Number, Integer),
		tags,
		Attribute("tags_all", stringMap, Computed|Stable),
		Text("arn", Computed|Stable),
		Text("token", Computed|Stable|Sensitive),
		revision,
		p.oneItemBlock("login", rule...),
		Nested("rules", List, AsBlock, rule...),
		Nested("grants", Set, AsBlock, grant...),
		timeouts(AsBlock),
	)
	if p == Framework {
		thing.Members = append(thing.Members, anything)
	}
	thing.Identity, thing.Private, thing.Listable = []string{"name"}, true, true
	return thing
}

func timeouts(flags Flags) Member {
	return Nested("timeouts", Single, flags,
		Text("create", Optional), Text("read", Optional), Text("update", Optional), Text("delete", Optional))
}

func (p Provider) versioned(release int) cloud.Resource {
	resource := p.resource("versioned",
		Text("old_label", Optional), Text("size", Optional), Text("dropped", Optional),
		Nested("narrowed", List, AsBlock, key), p.oneItemBlock("widened", key))
	if release == 2 {
		resource = p.resource("versioned",
			Text("label", Optional), Attribute("size", tftypes.Number, Integer),
			p.oneItemBlock("narrowed", key), Nested("widened", List, AsBlock, key))
		resource.Upgrade = p.upgradeVersioned
	}
	resource.Version, resource.Identity, resource.IdentityVersion = int64(release), []string{"name"}, int64(release-1)
	return resource
}

func (p Provider) upgradeVersioned(object Object) {
	rename(object, "old_label", "label")
	size, _ := object["size"].(string)
	object["size"] = nil
	if size != "" {
		object["size"] = json.Number(size)
	}
	if p == SDK {
		return
	}
	narrowed, _ := object["narrowed"].([]any)
	widened := object["widened"]
	object["narrowed"], object["widened"] = nil, []any{}
	if len(narrowed) > 0 {
		object["narrowed"] = narrowed[0]
	}
	if widened != nil {
		object["widened"] = []any{widened}
	}
}

func rename(object Object, from, to string) {
	object[to] = object[from]
	delete(object, from)
}

// frameworkIdentities are the resources with an odd id, or that change type.
func frameworkIdentities() []cloud.Resource {
	withID := func(suffix string, id Member, make func(name string) any) cloud.Resource {
		return cloud.Resource{Type: "fw_" + suffix, Members: Members{id, name, value}, ID: make}
	}
	target := Framework.resource("target", value)
	target.MovesFrom = "fw_source"
	target.Upgrade = func(object Object) {
		if _, isSource := object["text"]; isSource {
			rename(object, "text", "value")
		}
	}
	return []cloud.Resource{
		{
			Type:     "fw_keyless",
			Members:  Members{name, Text("zone", Required|Replaces), value, timeouts(Optional)},
			Identity: []string{"name", "zone"},
			Listable: true,
		},
		withID("null_id", Text("id", Computed), func(string) any { return nil }),
		withID("empty_id", id, func(string) any { return "" }),
		withID("numeric_id", Attribute("id", tftypes.Number, Computed|Stable), func(string) any { return 1<<53 + 1 }),
		withID("secret_id", Text("id", Computed|Stable|Sensitive), func(name string) any { return "SECRET-id/" + name }),
		Framework.resource("source", Text("text", Optional)),
		target,
	}
}
