// The test provider on terraform-plugin-sdk.
package main

import (
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"

	"trestle/providers/internal/sdk"
	"trestle/providers/internal/wire"
)

func main() {
	wire.Serve(5, &tf5server.GRPCProviderPlugin{Name: "example.com/test/sdk", GRPCProvider: sdk.New})
}
