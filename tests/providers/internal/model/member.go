// Package model describes schemas and values once, for all three providers.
package model

import "github.com/hashicorp/terraform-plugin-go/tftypes"

// Flags are the properties of a member. One that is neither Required nor Computed is optional.
type Flags uint

const (
	Required Flags = 1 << iota
	Optional
	Computed
	Sensitive
	WriteOnly
	// Replaces makes a change replace the resource.
	Replaces
	// Stable keeps a computed value in the plan of an update.
	Stable
	// Integer narrows a number, or the numbers of a collection, to 64 bits.
	Integer
	// Caseless makes a change of case no change.
	Caseless
	// Hashed keeps only a digest in state.
	Hashed
	// ByModifier applies the default in a plan modifier, as providers did before static defaults.
	ByModifier
	// AsBlock makes a nested member a block instead of a nested attribute.
	AsBlock
	// OneItem limits a list or set block to one element.
	OneItem
)

// Nesting is how a member holds its nested objects.
type Nesting int

const (
	Leaf Nesting = iota
	Single
	Group
	List
	Set
	Map
)

// Member is an attribute or a block.
type Member struct {
	Name    string
	Flags   Flags
	Type    tftypes.Type // of a leaf
	Default any          // of a string or bool leaf
	Nesting Nesting
	Members Members
}

// Members is the schema of an object.
type Members []Member

// Attribute makes a leaf.
func Attribute(name string, of tftypes.Type, flags Flags) Member {
	return Member{Name: name, Type: of, Flags: flags}
}

// Text makes a string leaf.
func Text(name string, flags Flags) Member {
	return Attribute(name, tftypes.String, flags)
}

// Nested makes a nested attribute, or a block if flags has AsBlock.
func Nested(name string, nesting Nesting, flags Flags, members ...Member) Member {
	return Member{Name: name, Nesting: nesting, Flags: flags, Members: members}
}

// WithDefault gives a leaf the value that it takes when it is not configured.
func (m Member) WithDefault(value any) Member {
	m.Default = value
	return m
}

// Is reports whether the member has any of flags.
func (m Member) Is(flags Flags) bool {
	return m.Flags&flags != 0
}

// IsOptional reports whether a configuration may both set and omit the member.
func (m Member) IsOptional() bool {
	return m.Is(Optional) || !m.Is(Required|Computed)
}

// Has reports whether one of the members is called name.
func (members Members) Has(name string) bool {
	for _, member := range members {
		if member.Name == name {
			return true
		}
	}
	return false
}

// Walk visits each member of value and of the objects nested in it, outermost first. A visit may
// change its holder. The place names the enclosing elements, each after a slash.
func (members Members) Walk(value Object, place string, visit func(member Member, holder Object, place string)) {
	for _, member := range members {
		visit(member, value, place)
		for label, element := range member.elements(value[member.Name]) {
			member.Members.Walk(element, place+label, visit)
		}
	}
}
