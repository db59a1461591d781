package raw

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"trestle/providers/internal/model"
)

var nestingModes = map[model.Nesting]tfprotov6.SchemaNestedBlockNestingMode{
	model.Single: tfprotov6.SchemaNestedBlockNestingModeSingle,
	model.Group:  tfprotov6.SchemaNestedBlockNestingModeGroup,
	model.List:   tfprotov6.SchemaNestedBlockNestingModeList,
	model.Map:    tfprotov6.SchemaNestedBlockNestingModeMap,
}

func blockOf(members model.Members) *tfprotov6.SchemaBlock {
	block := &tfprotov6.SchemaBlock{}
	for _, member := range members {
		if member.Nesting == model.Leaf {
			block.Attributes = append(block.Attributes, &tfprotov6.SchemaAttribute{
				Name: member.Name, Type: member.Type,
				Required: member.Is(model.Required), Optional: member.IsOptional(), Computed: member.Is(model.Computed),
			})
		} else {
			block.BlockTypes = append(block.BlockTypes, &tfprotov6.SchemaNestedBlock{
				TypeName: member.Name, Nesting: nestingModes[member.Nesting], Block: blockOf(member.Members),
			})
		}
	}
	return block
}

// typeOf gives the type on the wire, where a collection of blocks with a dynamic member is itself dynamic.
func typeOf(members model.Members) tftypes.Type {
	attributes := map[string]tftypes.Type{}
	for _, member := range members {
		switch {
		case member.Nesting == model.Leaf:
			attributes[member.Name] = member.Type
		case member.Nesting == model.Single || member.Nesting == model.Group:
			attributes[member.Name] = typeOf(member.Members)
		case member.Members.Has("anything"):
			attributes[member.Name] = tftypes.DynamicPseudoType
		case member.Nesting == model.List:
			attributes[member.Name] = tftypes.List{ElementType: typeOf(member.Members)}
		default:
			attributes[member.Name] = tftypes.Map{ElementType: typeOf(member.Members)}
		}
	}
	return tftypes.Object{AttributeTypes: attributes}
}

func decode(value *tfprotov6.DynamicValue, members model.Members) model.Object {
	of := typeOf(members)
	return model.ToObject(model.Must(value.Unmarshal(of)), of)
}

func encode(object model.Object, members model.Members) *tfprotov6.DynamicValue {
	of := typeOf(members)
	value := tftypes.NewValue(of, nil)
	if object != nil {
		value = model.FromPlain(object, of)
	}
	encoded := model.Must(tfprotov6.NewDynamicValue(of, value))
	return &encoded
}
