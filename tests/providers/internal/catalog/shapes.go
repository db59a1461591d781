package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/cloud"
	. "trestle/providers/internal/model"
)

func (p Provider) values() cloud.Resource {
	values := p.resource("values",
		Text("text", Optional),
		Attribute("number", tftypes.Number, Optional),
		Attribute("integer", tftypes.Number, Integer),
		Attribute("flag", tftypes.Bool, Optional),
		Attribute("strings", stringList, Optional),
		Attribute("labels", stringSet, Optional),
		Attribute("ports", tftypes.Set{ElementType: tftypes.Number}, Integer),
		tags,
		Attribute("rows", tftypes.List{ElementType: stringList}, Optional),
		Text("fallback", Optional).WithDefault("default"),
		Attribute("enabled", tftypes.Bool, Optional).WithDefault(true),
		Text("chosen", Optional|Computed|Stable),
		Text("pin", Replaces),
		Attribute("pins", stringSet, Replaces),
		revision,
	)
	if p == Framework {
		object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"key": tftypes.String, "count": tftypes.Number}}
		values.Members = append(values.Members,
			Attribute("groups", tftypes.Set{ElementType: stringSet}, Optional), Attribute("object", object, Optional), anything)
	}
	return values
}

// nestings are the resources that hold one kind of element in every way that the SDK allows.
func (p Provider) nestings() []cloud.Resource {
	scalars := Members{key, value, Attribute("weight", tftypes.Number, Integer), Attribute("flag", tftypes.Bool, Optional)}
	plain := p.everyNesting("plain", scalars...)
	if p == SDK {
		plain.Members = append(plain.Members, Nested("list_items", List, Optional, scalars...), Nested("set_items", Set, Optional, scalars...))
	}
	return []cloud.Resource{
		plain,
		p.everyNesting("computed", key, value, Text("uid", Computed), Text("zone", Optional|Computed)),
		p.everyNesting("defaulted", key, value, Text("role", ByModifier).WithDefault("MEMBER")),
		p.everyNesting("replacing", key, value, Text("pin", Replaces)),
	}
}

func (p Provider) everyNesting(suffix string, leaves ...Member) cloud.Resource {
	element := func(flags Flags) Members {
		return append(Members{Nested("inner_lists", List, flags, leaves...), Nested("inner_sets", Set, flags, leaves...)}, leaves...)
	}
	block, item := element(AsBlock), element(Optional)
	members := Members{
		p.oneItemBlock("single_block", block...),
		Nested("list_blocks", List, AsBlock, block...),
		Nested("set_blocks", Set, AsBlock, block...),
	}
	if p == SDK {
		return p.resource(suffix, append(members, Nested("single_set_block", Set, AsBlock|OneItem, block...))...)
	}
	return p.resource(suffix, append(members,
		Nested("single_item", Single, Optional, item...),
		Nested("list_items", List, Optional, item...),
		Nested("set_items", Set, Optional, item...),
		Nested("map_items", Map, Optional, item...),
	)...)
}

func (p Provider) normalising() cloud.Resource {
	resource := p.resource("normalising",
		Text("caseless", Caseless),
		Attribute("sorted_items", stringList, Optional),
		Attribute("labels", stringSet, Optional),
		Nested("rules", Set, AsBlock, key, value),
	)
	if p == SDK {
		resource.Members = append(resource.Members, Text("hashed", Hashed))
	}
	resource.ReversesSets = true
	resource.Normalise = func(object Object) {
		if text, ok := object["caseless"].(string); ok {
			object["caseless"] = strings.ToLower(text)
		}
		items, _ := object["sorted_items"].([]any)
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return resource
}

// frameworkSets are the shapes of terraform-plugin-framework's reports 483 and 293.
func frameworkSets() []cloud.Resource {
	generated := Text("id", Optional|Computed|Stable)
	group := func(suffix string, defaults Flags, more ...Member) cloud.Resource {
		return Framework.resource(suffix, Nested("members", Set, Optional|Computed, append(more,
			Text("email", Required),
			Text("role", defaults).WithDefault("MEMBER"),
			Text("type", defaults).WithDefault("USER"),
			Text("delivery", defaults).WithDefault("ALL_MAIL"),
		)...))
	}
	multiplied := group("multiplied", ByModifier, Text("uid", Computed))
	multiplied.Plan = multiplyMembers
	// A set with static defaults, beside members that the provider changes for reasons of its own.
	unstable := func(suffix string, more ...Member) cloud.Resource {
		resource := group(suffix, Optional, more...)
		resource.Members = append(resource.Members, value, tags, Attribute("tags_all", stringMap, Computed|Stable), revision,
			Text("fallback", Optional).WithDefault("default"), Text("serial", Computed))
		return resource
	}
	return []cloud.Resource{
		Framework.resource("nested", Nested("set", Set, AsBlock, generated, Nested("list", List, AsBlock, generated))),
		group("members", ByModifier, Text("uid", Computed)),
		group("static_members", Optional),
		multiplied,
		unstable("unstable"),
		unstable("unstable_uids", Text("uid", Computed)),
	}
}

// multiplyMembers adds a copy of each element for each default, with that default unknown.
func multiplyMembers(planned Object) {
	members, _ := planned["members"].([]any)
	for _, member := range members {
		for _, attribute := range []string{"role", "type", "delivery"} {
			extra := Clone(member.(Object))
			extra[attribute] = Unknown
			planned["members"] = append(planned["members"].([]any), extra)
		}
	}
}

func rawResources() []cloud.Resource {
	texts := func(names ...string) (members Members) {
		for _, name := range names {
			members = append(members, Text(name, Optional))
		}
		return members
	}
	element := Members{key, value, Text("uid", Computed)}
	resources := []cloud.Resource{
		Raw.resource("blocks",
			Nested("map_blocks", Map, AsBlock, element...),
			Nested("group_block", Group, AsBlock, element...),
			Nested("single_block", Single, AsBlock, element...),
			Nested("dynamic_blocks", List, AsBlock, anything),
			Nested("dynamic_map_blocks", Map, AsBlock, anything),
			Attribute("pair", tftypes.Tuple{ElementTypes: []tftypes.Type{tftypes.String, tftypes.Number}}, Optional),
			Attribute("labels", stringSet, Optional),
		),
		Raw.resource("names", append(
			texts("rules", "foo_bar", "foo__bar", "foo_bar_", "address_line_1", "address_line1",
				"with-hyphen", "1st", "_hidden", "__meta", "urn", "pulumi", "class"),
			Nested("rule", List, AsBlock, key),
			Nested("nested", Single, AsBlock, texts("pulumi", "id", "urn", "__meta")...),
		)...),
	}
	for _, suffix := range []string{"names_rule", "names__rule", "with-hyphen", "2fa", "provider"} {
		resources = append(resources, Raw.resource(suffix, value))
	}
	return resources
}
