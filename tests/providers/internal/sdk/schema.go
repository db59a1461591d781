package sdk

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"trestle/providers/internal/model"
)

// managed leaves out the members that the SDK adds by itself.
func managed(members model.Members) model.Members {
	var kept model.Members
	for _, member := range members {
		if member.Name != "id" && member.Name != "timeouts" {
			kept = append(kept, member)
		}
	}
	return kept
}

func schemaOf(members model.Members) map[string]*schema.Schema {
	schemas := map[string]*schema.Schema{}
	for _, member := range members {
		field := shapeOf(member)
		field.Required, field.Optional, field.Computed = member.Is(model.Required), member.IsOptional(), member.Is(model.Computed)
		field.Sensitive, field.WriteOnly, field.ForceNew = member.Is(model.Sensitive), member.Is(model.WriteOnly), member.Is(model.Replaces)
		field.Default = member.Default
		if member.Is(model.Caseless) {
			field.DiffSuppressFunc = func(_, old, new string, _ *schema.ResourceData) bool { return strings.EqualFold(old, new) }
		}
		if member.Is(model.Hashed) {
			field.StateFunc = digest
		}
		schemas[member.Name] = field
	}
	return schemas
}

func digest(text any) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text.(string))))
}

func shapeOf(member model.Member) *schema.Schema {
	if member.Nesting == model.Leaf {
		return leafOf(member.Type, member.Is(model.Integer))
	}
	field := &schema.Schema{Type: schema.TypeList, Elem: &schema.Resource{Schema: schemaOf(member.Members)}}
	if member.Nesting == model.Set {
		field.Type = schema.TypeSet
	}
	if member.Is(model.OneItem) {
		field.MaxItems = 1
	}
	if !member.Is(model.AsBlock | model.Computed) {
		field.ConfigMode = schema.SchemaConfigModeAttr
	}
	return field
}

func leafOf(of tftypes.Type, integer bool) *schema.Schema {
	switch of := of.(type) {
	case tftypes.List:
		return &schema.Schema{Type: schema.TypeList, Elem: leafOf(of.ElementType, integer)}
	case tftypes.Set:
		return &schema.Schema{Type: schema.TypeSet, Elem: leafOf(of.ElementType, integer)}
	case tftypes.Map:
		return &schema.Schema{Type: schema.TypeMap, Elem: leafOf(of.ElementType, integer)}
	}
	switch {
	case integer:
		return &schema.Schema{Type: schema.TypeInt}
	case of.Is(tftypes.Number):
		return &schema.Schema{Type: schema.TypeFloat}
	case of.Is(tftypes.Bool):
		return &schema.Schema{Type: schema.TypeBool}
	}
	return &schema.Schema{Type: schema.TypeString}
}

// get reads members as providers do, with zero values for nulls.
func get(data *schema.ResourceData, members model.Members) model.Object {
	object := model.Object{}
	for _, member := range members {
		object[member.Name] = convert(data.Get(member.Name))
	}
	return object
}

// set writes members as providers do.
func set(data *schema.ResourceData, members model.Members, object model.Object) error {
	for _, member := range members {
		value := convert(object[member.Name])
		if member.Is(model.WriteOnly | model.Hashed) {
			continue
		}
		if err := data.Set(member.Name, value); err != nil {
			return err
		}
	}
	return nil
}

// convert copies a value, turning the SDK's sets and JSON's numbers into what both sides accept.
func convert(value any) any {
	switch value := value.(type) {
	case *schema.Set:
		return convert(value.List())
	case []any:
		items := make([]any, len(value))
		for index, item := range value {
			items[index] = convert(item)
		}
		return items
	case model.Object:
		entries := model.Object{}
		for key, entry := range value {
			entries[key] = convert(entry)
		}
		return entries
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return int(integer)
		}
		return model.Must(value.Float64())
	}
	return value
}
