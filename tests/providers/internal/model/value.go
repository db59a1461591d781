package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Object is a value as JSON decodes it, with exact numbers.
type Object = map[string]any

// Unknown stands for a value that is not known yet, of any type.
const Unknown = "<unknown>"

// ParseJSON decodes data into target and keeps numbers exact.
func ParseJSON(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

// elements yields the nested objects in a member's value, with labels that do not depend on the order of a set.
func (m Member) elements(value any) iter.Seq2[string, Object] {
	return func(yield func(string, Object) bool) {
		emit := func(label string, element any) bool {
			object, ok := element.(Object)
			return !ok || yield(label, object)
		}
		items, _ := value.([]any)
		entries, _ := value.(Object)
		switch m.Nesting {
		case Single, Group:
			emit("", value)
		case Map:
			for key, element := range entries {
				if !emit("/"+key, element) {
					return
				}
			}
		case List, Set:
			for index, element := range items {
				label := fmt.Sprint("/", index)
				if m.Nesting == Set {
					label = setLabel(element)
				}
				if !emit(label, element) {
					return
				}
			}
		}
	}
}

func setLabel(element any) string {
	object, _ := element.(Object)
	for _, name := range []string{"key", "email"} {
		if text, _ := object[name].(string); text != "" {
			return "/" + text
		}
	}
	if _, ok := object["list"]; !ok {
		return ""
	}
	list, _ := object["list"].([]any)
	label := fmt.Sprint("/", len(list))
	for _, item := range list {
		if id, _ := item.(Object)["id"].(string); id != Unknown {
			label += id
		}
	}
	return label
}

// ToObject converts a value of the declared object type. A null gives nil.
func ToObject(value tftypes.Value, declared tftypes.Type) Object {
	object, _ := toPlain(value, declared).(Object)
	return object
}

func toPlain(value tftypes.Value, declared tftypes.Type) any {
	if !value.IsKnown() {
		return Unknown
	}
	if value.IsNull() {
		return nil
	}
	if declared.Is(tftypes.DynamicPseudoType) {
		return Object{"type": value.Type(), "value": toPlain(value, value.Type())}
	}
	switch declared.(type) {
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		items := []any{}
		for index, item := range as[[]tftypes.Value](value) {
			items = append(items, toPlain(item, itemType(declared, index)))
		}
		return items
	case tftypes.Map, tftypes.Object:
		entries := Object{}
		for key, entry := range as[map[string]tftypes.Value](value) {
			entries[key] = toPlain(entry, entryType(declared, key))
		}
		return entries
	}
	switch {
	case declared.Is(tftypes.Number):
		number := as[big.Float](value)
		if number.IsInt() {
			return json.Number(number.Text('f', 0))
		}
		return json.Number(number.Text('f', -1))
	case declared.Is(tftypes.Bool):
		return as[bool](value)
	}
	return as[string](value)
}

// FromPlain converts a value to the declared type. Objects lose the members that the type lacks.
// It panics on a value of another type, which can only be a mistake in a test.
func FromPlain(plain any, declared tftypes.Type) tftypes.Value {
	switch plain {
	case nil:
		return tftypes.NewValue(declared, nil)
	case Unknown:
		return tftypes.NewValue(declared, tftypes.UnknownValue)
	}
	if declared.Is(tftypes.DynamicPseudoType) {
		dynamic := plain.(Object)
		return FromPlain(dynamic["value"], Must(tftypes.ParseJSONType(Must(json.Marshal(dynamic["type"])))))
	}
	switch declared := declared.(type) {
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		items := []tftypes.Value{}
		for index, item := range plain.([]any) {
			items = append(items, FromPlain(item, itemType(declared, index)))
		}
		return tftypes.NewValue(declared, items)
	case tftypes.Map:
		entries := map[string]tftypes.Value{}
		for key, entry := range plain.(Object) {
			entries[key] = FromPlain(entry, declared.ElementType)
		}
		return tftypes.NewValue(declared, entries)
	case tftypes.Object:
		entries := map[string]tftypes.Value{}
		for name, of := range declared.AttributeTypes {
			entries[name] = FromPlain(plain.(Object)[name], of)
		}
		return tftypes.NewValue(declared, entries)
	}
	if declared.Is(tftypes.Number) {
		number, _, err := big.ParseFloat(fmt.Sprint(plain), 10, 512, big.ToNearestEven)
		return tftypes.NewValue(declared, Must(number, err))
	}
	return tftypes.NewValue(declared, plain)
}

func itemType(collection tftypes.Type, index int) tftypes.Type {
	switch collection := collection.(type) {
	case tftypes.Tuple:
		return collection.ElementTypes[index]
	case tftypes.Set:
		return collection.ElementType
	}
	return collection.(tftypes.List).ElementType
}

func entryType(collection tftypes.Type, key string) tftypes.Type {
	if object, ok := collection.(tftypes.Object); ok {
		return object.AttributeTypes[key]
	}
	return collection.(tftypes.Map).ElementType
}

func as[T any](value tftypes.Value) T {
	var result T
	err := value.As(&result)
	return Must(result, err)
}

// Clone copies the collections in a value.
func Clone[T any](value T) T {
	switch original := any(value).(type) {
	case Object:
		entries := make(Object, len(original))
		for key, entry := range original {
			entries[key] = Clone(entry)
		}
		return any(entries).(T)
	case []any:
		items := make([]any, len(original))
		for index, item := range original {
			items[index] = Clone(item)
		}
		return any(items).(T)
	}
	return value
}

// Must panics on an error that only a mistake in a test or in these providers can cause.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
