package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

// go-plugin swaps os.Stdout and os.Stderr for pipes after the handshake.
var realStdout, realStderr = os.Stdout, os.Stderr

// sleepers holds the cancel function of each call that sleeps in this layer, by call number.
var sleepers sync.Map

func stopSleepers() {
	for _, cancel := range sleepers.Range {
		cancel.(context.CancelFunc)()
	}
}

// answer handles a call as its fault says.
func answer(ctx context.Context, call call, request proto.Message, handle grpc.UnaryHandler) (proto.Message, error) {
	fault := call.fault
	misbehave(fault)
	if err := failure(fault); err != nil {
		return nil, err
	}
	// Writes sleep inside the provider, where its SDK's own handling of Stop and timeouts applies.
	if fault.Error == "" && !slices.Contains([]string{"create", "update", "delete"}, call.op) {
		if err := sleep(ctx, call); err != nil {
			fault.Error = err.Error()
		}
	}
	if fault.Error != "" {
		name := request.ProtoReflect().Descriptor().FullName().Parent().Append("Response")
		reply := model.Must(protoregistry.GlobalTypes.FindMessageByName(name)).New().Interface()
		addDiagnostic(reply, "ERROR", fault.Error, fault)
		return reply, nil
	}
	handled, err := handle(cloud.WithFault(ctx, fault), request)
	if err != nil {
		return nil, err
	}
	reply := handled.(proto.Message)
	if fault.Warning != "" {
		addDiagnostic(reply, "WARNING", fault.Warning, fault)
	}
	if fault.Set != nil || fault.NullState {
		editValue(reply.ProtoReflect(), fault.Set, fault.NullState)
	}
	if fault.SetIdentity != nil {
		editIdentity(reply.ProtoReflect(), fault.SetIdentity)
	}
	return reply, nil
}

func sleep(ctx context.Context, call call) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sleepers.Store(call.number, cancel)
	defer sleepers.Delete(call.number)
	return call.fault.Wait(ctx)
}

// misbehave carries out the effects of a fault that concern the whole process.
func misbehave(fault cloud.Fault) {
	if fault.Print != "" {
		fmt.Fprintln(realStderr, fault.Print)
	}
	if fault.Flood > 0 {
		length := cmp.Or(fault.LineLength, 100)
		line := append(bytes.Repeat([]byte{'x'}, length-1), '\n')
		chunk := bytes.Repeat(line, max(1, 1<<16/length))
		for _, output := range []*os.File{realStdout, realStderr, os.Stdout, os.Stderr} {
			for left := fault.Flood; left > 0; left -= len(chunk) {
				model.Must(output.Write(chunk[:min(left, len(chunk))]))
			}
		}
	}
	if fault.Panic != "" {
		panic(fault.Panic)
	}
	if fault.Exit != nil {
		os.Exit(*fault.Exit)
	}
}

func failure(fault cloud.Fault) error {
	if fault.Status == codes.OK {
		return nil
	}
	return status.Error(fault.Status, cmp.Or(fault.Error, "injected fault"))
}

func addDiagnostic(reply proto.Message, severity, summary string, fault cloud.Fault) {
	diagnostic := model.Object{"severity": severity, "summary": summary, "detail": fault.Detail}
	var steps []model.Object
	for _, step := range fault.Attribute {
		if _, named := step.(string); named {
			steps = append(steps, model.Object{"attribute_name": step})
		} else {
			steps = append(steps, model.Object{"element_key_int": step})
		}
	}
	if steps != nil {
		diagnostic["attribute"] = model.Object{"steps": steps}
	}
	fields := model.Object{"diagnostics": []any{diagnostic}}
	if reply.ProtoReflect().Descriptor().Fields().ByName("diagnostics") == nil {
		fields = model.Object{"error": model.Object{"text": summary}} // A function's answer.
	}
	addition := reply.ProtoReflect().New().Interface()
	model.Must(0, protojson.Unmarshal(model.Must(json.Marshal(fields)), addition))
	proto.Merge(reply, addition)
}

// editIdentity overwrites attributes of the identity in a reply.
func editIdentity(reply protoreflect.Message, attributes model.Object) {
	for field, value := range reply.Range {
		if field.Message() != nil && field.Message().Name() == "ResourceIdentityData" {
			editValue(value.Message(), attributes, false)
		}
	}
}

// editValue overwrites attributes of the one DynamicValue in a message, or makes it null.
func editValue(message protoreflect.Message, attributes model.Object, null bool) {
	for field, value := range message.Range {
		if field.Message() == nil || field.Message().Name() != "DynamicValue" {
			continue
		}
		packed := field.Message().Fields().ByName("msgpack")
		var edited any
		if state, ok := unpack(value.Message().Get(packed).Bytes()).(model.Object); ok && !null {
			maps.Copy(state, attributes)
			edited = state
		}
		value.Message().Set(packed, protoreflect.ValueOfBytes(pack(edited)))
	}
}
