// The `sdk` test provider, linked into Pulumi's static bridge. ../../README.md lists its overrides.
package main

import (
	"context"
	"os"
	"slices"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	host "github.com/pulumi/pulumi/pkg/v3/resource/provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"trestle/tools/go-bridge/static/schema"
)

const name, version = "sdk", "1.0.0"

func main() {
	if slices.Contains(os.Args, "-get-provider-info") || slices.Contains(os.Args, "-version") {
		tfbridge.Main(name, version, provider(), nil)
	}
	ctx, info := context.Background(), provider()
	info.P.InitLogging(ctx)
	err := host.Main(name, func(engine *host.HostClient) (rpc.ResourceProviderServer, error) {
		unusedSchema := []byte(`{"name": "sdk"}`)
		return server{tfbridge.NewProvider(ctx, engine, name, version, info.P, info, unusedSchema)}, nil
	})
	if err != nil {
		cmdutil.ExitError(err.Error())
	}
}

// server is the bridge's own, but makes its schema only when it is asked for it.
type server struct {
	rpc.ResourceProviderServer
}

func (server) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	text, err := schema.Of(provider())
	return &rpc.GetSchemaResponse{Schema: string(text)}, err
}
