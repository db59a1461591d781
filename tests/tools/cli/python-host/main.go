// A Python language host with the current CLI's generators, which `pulumi package add` and
// `pulumi convert` need. Pulumi's own host is not in a module that can be fetched. Programs are run
// by the older host that OLD_PYTHON_HOST names, and no dependencies are installed.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

const largestMessage = 400 << 20

type host struct {
	rpc.UnimplementedLanguageRuntimeServer
	old rpc.LanguageRuntimeClient
}

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve() error {
	old, err := startOldHost()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.MaxRecvMsgSize(largestMessage))
	rpc.RegisterLanguageRuntimeServer(server, &host{old: old})
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return server.Serve(listener)
}

// The old host stays in this process group, so the engine ends both.
func startOldHost() (rpc.LanguageRuntimeClient, error) {
	command := exec.Command(os.Getenv("OLD_PYTHON_HOST"), os.Args[1:]...)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	var port int
	if _, err := fmt.Fscanln(output, &port); err != nil {
		return nil, err
	}
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	connection, err := grpc.NewClient(fmt.Sprintf("127.0.0.1:%d", port), plain)
	return rpc.NewLanguageRuntimeClient(connection), err
}

func (h *host) GetPluginInfo(ctx context.Context, request *emptypb.Empty) (*rpc.PluginInfo, error) {
	return h.old.GetPluginInfo(ctx, request)
}

func (h *host) Run(ctx context.Context, request *rpc.RunRequest) (*rpc.RunResponse, error) {
	return h.old.Run(ctx, request)
}

func (*host) InstallDependencies(
	*rpc.InstallDependenciesRequest, rpc.LanguageRuntime_InstallDependenciesServer,
) error {
	return nil
}

func (*host) Link(context.Context, *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	return &rpc.LinkResponse{}, nil
}

func (*host) GenerateProject(
	_ context.Context, request *rpc.GenerateProjectRequest,
) (*rpc.GenerateProjectResponse, error) {
	loader, err := schema.NewLoaderClient(request.LoaderTarget)
	if err != nil {
		return nil, err
	}
	var options []pcl.BindOption
	if !request.Strict {
		options = pcl.NonStrictBindOptions()
	}
	program, diagnostics, err := pcl.BindDirectory(request.SourceDirectory, schema.NewCachedLoader(loader), options...)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	var project workspace.Project
	if err := errors.Join(err, json.Unmarshal([]byte(request.Project), &project)); err != nil {
		return nil, err
	}
	return &rpc.GenerateProjectResponse{}, python.GenerateProject(request.TargetDirectory, project, program, nil, "", "")
}

func (*host) GeneratePackage(
	_ context.Context, request *rpc.GeneratePackageRequest,
) (*rpc.GeneratePackageResponse, error) {
	var spec schema.PackageSpec
	if err := json.Unmarshal([]byte(request.Schema), &spec); err != nil {
		return nil, err
	}
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	if err != nil {
		return nil, err
	}
	files, err := python.GeneratePackage("python-host", pkg, nil, nil)
	for name, contents := range files {
		path := filepath.Join(request.Directory, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, contents, 0o644))
	}
	return &rpc.GeneratePackageResponse{}, err
}
