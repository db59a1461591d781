// Package wire serves a provider behind a layer that logs its calls and shows faults. The layer
// works on protobuf messages by field name, so it is the same for protocols 5 and 6.
package wire

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"trestle/providers/internal/catalog"
	"trestle/providers/internal/cloud"
	"trestle/providers/internal/model"
)

const messageLimit = 256 << 20

// Serve runs a provider until its client shuts it down.
func Serve(protocol uint, provider plugin.Plugin) {
	var variables []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		variables = append(variables, name)
	}
	slices.Sort(variables)
	call{op: "start"}.log(callsFile, model.Object{"env": variables, "executable": model.Must(os.Executable()), "release": catalog.Release()})
	fault := cloud.FindFault("start", "", "", nil)
	misbehave(fault)
	_ = fault.Wait(context.Background())

	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  protocol,
			MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
			MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		},
		Plugins: plugin.PluginSet{"provider": provider},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(messageLimit), grpc.MaxSendMsgSize(messageLimit),
				grpc.UnaryInterceptor(interceptCall), grpc.StreamInterceptor(interceptStream))...)
		},
	})
}

func isProviderMethod(method string) bool {
	return strings.HasPrefix(method, "/tfplugin")
}

func interceptCall(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if !isProviderMethod(info.FullMethod) {
		return handle(ctx, request)
	}
	call := receive(info.FullMethod, request.(proto.Message))
	if call.op == "stop" {
		stopSleepers()
	}
	reply, err := answer(ctx, call, request.(proto.Message), handle)
	if err != nil {
		call.log(repliesFile, model.Object{"status": err.Error()})
	} else if call.op != "schema" {
		call.log(repliesFile, describe(reply.ProtoReflect()))
	}
	return reply, err
}

func interceptStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if isProviderMethod(info.FullMethod) {
		stream = loggedStream{stream, info.FullMethod}
	}
	return handle(server, stream)
}

type loggedStream struct {
	grpc.ServerStream
	method string
}

func (s loggedStream) RecvMsg(request any) error {
	if err := s.ServerStream.RecvMsg(request); err != nil {
		return err
	}
	fault := receive(s.method, request.(proto.Message)).fault
	misbehave(fault)
	return failure(fault)
}
