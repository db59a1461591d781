package wire

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path"
	"sync/atomic"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

const (
	callsFile   = "calls.jsonl"
	repliesFile = "replies.jsonl"
)

var operations = map[string]string{
	"GetSchema": "schema", "GetProviderSchema": "schema", "GetResourceIdentitySchemas": "identity_schemas",
	"PrepareProviderConfig": "validate_provider", "ValidateProviderConfig": "validate_provider",
	"Configure": "configure", "ConfigureProvider": "configure",
	"ValidateResourceTypeConfig": "validate", "ValidateResourceConfig": "validate",
	"UpgradeResourceState": "upgrade", "UpgradeResourceIdentity": "upgrade_identity",
	"PlanResourceChange": "plan", "ApplyResourceChange": "update", "ReadResource": "read",
	"ImportResourceState": "import", "MoveResourceState": "move",
	"ValidateDataSourceConfig": "validate_data", "ValidateDataResourceConfig": "validate_data", "ReadDataSource": "data",
	"CallFunction": "call", "ValidateEphemeralResourceConfig": "validate_ephemeral",
	"OpenEphemeralResource": "open", "RenewEphemeralResource": "renew", "CloseEphemeralResource": "close",
	"ValidateListResourceConfig": "validate_list", "ListResource": "list",
	"ValidateActionConfig": "validate_action", "PlanAction": "plan_action", "InvokeAction": "action",
	"Stop": "stop", "StopProvider": "stop",
}

var callCount atomic.Int64

type call struct {
	number             int64
	op, typeName, name string
	fault              cloud.Fault
}

// receive logs a request and finds its fault.
func receive(method string, request proto.Message) call {
	fields := describe(request.ProtoReflect())
	op := cmp.Or(operations[path.Base(method)], path.Base(method))
	if op == "update" && fields["prior_state"] == nil {
		op = "create"
	} else if op == "update" && fields["planned_state"] == nil {
		op = "delete"
	}
	subject := first[model.Object](fields, "config", "prior_state", "current_state", "raw_state", "source_state")
	received := call{
		number:   callCount.Add(1),
		op:       op,
		typeName: first[string](fields, "type_name", "target_type_name", "action_type", "name"),
		name:     cmp.Or(first[string](subject, "name"), first[string](fields, "id")),
	}
	received.log(callsFile, fields)
	received.fault = cloud.FindFault(op, received.typeName, received.name, subject)
	return received
}

// first returns the first of the named entries that is a T.
func first[T any](entries model.Object, names ...string) (found T) {
	for _, name := range names {
		if entry, ok := entries[name].(T); ok {
			return entry
		}
	}
	return found
}

// log appends one line in a single write, so that processes can share the file.
func (c call) log(name string, fields model.Object) {
	file, err := cloud.Path(name)
	if err != nil || os.MkdirAll(path.Dir(file), 0o755) != nil {
		return
	}
	line := maps.Clone(fields)
	line["pid"], line["call"], line["op"] = os.Getpid(), c.number, c.op
	for key, text := range map[string]string{"type": c.typeName, "name": c.name} {
		delete(line, key)
		if text != "" {
			line[key] = text
		}
	}
	log := model.Must(os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644))
	defer log.Close()
	encoder := json.NewEncoder(log)
	encoder.SetEscapeHTML(false)
	model.Must(0, encoder.Encode(line))
}

// describe returns the fields of a message that are set.
func describe(message protoreflect.Message) model.Object {
	fields := model.Object{}
	for field, value := range message.Range {
		if field.IsList() {
			var items []any
			for index := range value.List().Len() {
				items = append(items, describeValue(field, value.List().Get(index)))
			}
			fields[string(field.Name())] = items
		} else if !field.IsMap() {
			fields[string(field.Name())] = describeValue(field, value)
		}
	}
	return fields
}

func describeValue(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch field.Kind() {
	case protoreflect.BytesKind:
		return string(value.Bytes())
	case protoreflect.EnumKind:
		return field.Enum().Values().ByNumber(value.Enum()).Name()
	case protoreflect.MessageKind:
		fields := describe(value.Message())
		var parsed any
		if packed, ok := fields["msgpack"].(string); ok {
			return unpack([]byte(packed))
		} else if text, ok := fields["json"].(string); ok && model.ParseJSON([]byte(text), &parsed) == nil {
			return parsed
		}
		return fields
	}
	return value.Interface()
}
