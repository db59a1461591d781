package fw

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/numberplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/model"
)

// attributesOf builds the attributes of any kind of schema. The Framework has an interface A for
// each kind, and the attributes of resources satisfy them all.
func attributesOf[A any](members model.Members) map[string]A {
	attributes := map[string]A{}
	for _, member := range members {
		if !member.Is(model.AsBlock) {
			attributes[member.Name] = attributeOf(member).(A)
		}
	}
	return attributes
}

// blocksOf is attributesOf for blocks.
func blocksOf[B any](members model.Members) map[string]B {
	blocks := map[string]B{}
	for _, member := range members {
		if member.Is(model.AsBlock) {
			blocks[member.Name] = blockOf(member).(B)
		}
	}
	return blocks
}

func blockOf(member model.Member) schema.Block {
	element := schema.NestedBlockObject{Attributes: attributesOf[schema.Attribute](member.Members), Blocks: blocksOf[schema.Block](member.Members)}
	switch member.Nesting {
	case model.List:
		return schema.ListNestedBlock{NestedObject: element}
	case model.Set:
		return schema.SetNestedBlock{NestedObject: element}
	}
	return schema.SingleNestedBlock{Attributes: element.Attributes, Blocks: element.Blocks}
}

func attributeOf(member model.Member) schema.Attribute {
	optional, computed := member.IsOptional(), member.Is(model.Computed) || member.Default != nil
	element := schema.NestedAttributeObject{Attributes: attributesOf[schema.Attribute](member.Members)}
	switch member.Nesting {
	case model.Single:
		return schema.SingleNestedAttribute{Attributes: element.Attributes, Optional: optional, Computed: computed}
	case model.List:
		return schema.ListNestedAttribute{NestedObject: element, Optional: optional, Computed: computed}
	case model.Set:
		return schema.SetNestedAttribute{NestedObject: element, Optional: optional, Computed: computed}
	case model.Map:
		return schema.MapNestedAttribute{NestedObject: element, Optional: optional, Computed: computed}
	}
	switch of := typeOf(member.Type, member.Is(model.Integer)).(type) {
	case types.ListType:
		return schema.ListAttribute{ElementType: of.ElemType, Optional: optional, Computed: computed}
	case types.SetType:
		return schema.SetAttribute{ElementType: of.ElemType, Optional: optional, Computed: computed,
			PlanModifiers: when(member.Is(model.Replaces), setplanmodifier.RequiresReplace())}
	case types.MapType:
		return schema.MapAttribute{ElementType: of.ElemType, Optional: optional, Computed: computed}
	case types.ObjectType:
		return schema.ObjectAttribute{AttributeTypes: of.AttrTypes, Optional: optional, Computed: computed}
	}
	switch {
	case member.Is(model.Integer):
		return schema.Int64Attribute{Optional: optional, Computed: computed}
	case member.Type.Is(tftypes.Number):
		return schema.NumberAttribute{Optional: optional, Computed: computed,
			PlanModifiers: when(member.Is(model.Stable), numberplanmodifier.UseStateForUnknown())}
	case member.Type.Is(tftypes.DynamicPseudoType):
		return schema.DynamicAttribute{Optional: optional, Computed: computed}
	case member.Type.Is(tftypes.Bool):
		attribute := schema.BoolAttribute{Optional: optional, Computed: computed}
		if value, ok := member.Default.(bool); ok {
			attribute.Default = booldefault.StaticBool(value)
		}
		return attribute
	}
	attribute := schema.StringAttribute{
		Required: member.Is(model.Required), Optional: optional, Computed: computed,
		Sensitive: member.Is(model.Sensitive), WriteOnly: member.Is(model.WriteOnly),
		PlanModifiers: when[planmodifier.String](member.Is(model.ByModifier|model.Caseless), stringModifier{member}),
	}
	attribute.PlanModifiers = append(attribute.PlanModifiers, when(member.Is(model.Stable), stringplanmodifier.UseNonNullStateForUnknown())...)
	attribute.PlanModifiers = append(attribute.PlanModifiers, when(member.Is(model.Replaces), stringplanmodifier.RequiresReplace())...)
	if value, ok := member.Default.(string); ok && !member.Is(model.ByModifier) {
		attribute.Default = stringdefault.StaticString(value)
	}
	return attribute
}

func when[T any](condition bool, item T) []T {
	if condition {
		return []T{item}
	}
	return nil
}

func typeOf(of tftypes.Type, integer bool) attr.Type {
	switch of := of.(type) {
	case tftypes.List:
		return types.ListType{ElemType: typeOf(of.ElementType, integer)}
	case tftypes.Set:
		return types.SetType{ElemType: typeOf(of.ElementType, integer)}
	case tftypes.Map:
		return types.MapType{ElemType: typeOf(of.ElementType, integer)}
	case tftypes.Object:
		members := map[string]attr.Type{}
		for name, member := range of.AttributeTypes {
			members[name] = typeOf(member, integer)
		}
		return types.ObjectType{AttrTypes: members}
	}
	switch {
	case integer:
		return types.Int64Type
	case of.Is(tftypes.Number):
		return types.NumberType
	}
	return types.StringType
}

// stringModifier applies a default, or keeps a prior value that differs only in case.
type stringModifier struct{ member model.Member }

func (stringModifier) Description(context.Context) string         { return "" }
func (stringModifier) MarkdownDescription(context.Context) string { return "" }

func (m stringModifier) PlanModifyString(_ context.Context, request planmodifier.StringRequest, response *planmodifier.StringResponse) {
	configured, prior := request.ConfigValue, request.StateValue
	if value, ok := m.member.Default.(string); ok && configured.IsNull() {
		response.PlanValue = types.StringValue(value)
	}
	if m.member.Is(model.Caseless) && configured.ValueString() != "" && strings.EqualFold(configured.ValueString(), prior.ValueString()) {
		response.PlanValue = prior
	}
}
